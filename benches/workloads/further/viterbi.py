"""Most likely state paths of a hidden Markov model for a batch of sequences, by Viterbi's algorithm."""

import math
import random
import zlib

SIZES = {"small": (12, 80, 100), "large": (24, 200, 200)}

N_SYMBOLS = 20


def setup(size):
    n_states, n_sequences, length = size
    rng = random.Random(1967)

    def log_distribution(n):
        weights = [rng.random() ** 3 + 0.001 for _ in range(n)]
        return [math.log(w / sum(weights)) for w in weights]

    start = log_distribution(n_states)
    trans = [log_distribution(n_states) for _ in range(n_states)]
    emit = [log_distribution(N_SYMBOLS) for _ in range(n_states)]
    sequences = [
        [rng.randrange(N_SYMBOLS) for _ in range(rng.randint(length // 2, 3 * length // 2))] for _ in range(n_sequences)
    ]
    return sequences, start, trans, emit


def viterbi(obs, start, trans, emit):
    states = range(len(start))
    score = [start[s] + emit[s][obs[0]] for s in states]
    backpointers = []
    for symbol in obs[1:]:
        new_score, pointers = [], []
        for s in states:
            best, previous = max((score[r] + trans[r][s], r) for r in states)
            new_score.append(best + emit[s][symbol])
            pointers.append(previous)
        score = new_score
        backpointers.append(pointers)

    log_prob, state = max((score[s], s) for s in states)
    path = [state]
    for pointers in reversed(backpointers):
        state = pointers[state]
        path.append(state)
    path.reverse()
    return log_prob, path


def run(sequences, start, trans, emit):
    return [viterbi(obs, start, trans, emit) for obs in sequences]


def digest(result):
    crc = zlib.crc32(bytes(state for _, path in result for state in path))
    return f"{crc:08x} {sum(log_prob for log_prob, _ in result)!r}"
