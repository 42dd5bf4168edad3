"""Numba port of further/viterbi.py."""

import importlib.util
from pathlib import Path

import numpy as np
from numba import njit, prange

_here = Path(__file__).resolve()
_spec = importlib.util.spec_from_file_location("plain", _here.parents[2] / _here.parent.name / _here.name)
plain = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(plain)

SIZES = plain.SIZES


def setup(size):
    sequences, start, trans, emit = plain.setup(size)
    offsets = np.cumsum([0] + [len(obs) for obs in sequences])
    return np.concatenate(sequences), offsets, np.array(start), np.array(trans), np.array(emit)


def digest(result):
    log_probs, paths, offsets = result
    return plain.digest([(p, paths[a:b].tolist()) for p, a, b in zip(log_probs.tolist(), offsets, offsets[1:])])


@njit
def viterbi(obs, start, trans, emit, path):
    n = len(start)
    score = start + emit[:, obs[0]]
    new_score = np.empty(n)
    backpointers = np.empty((len(obs), n), np.int64)
    for t in range(1, len(obs)):
        for s in range(n):
            best, previous = -np.inf, 0
            for r in range(n):
                candidate = score[r] + trans[r, s]
                if candidate >= best:
                    best, previous = candidate, r
            new_score[s] = best + emit[s, obs[t]]
            backpointers[t, s] = previous
        score, new_score = new_score, score

    log_prob, state = -np.inf, 0
    for s in range(n):
        if score[s] >= log_prob:
            log_prob, state = score[s], s
    path[-1] = state
    for t in range(len(obs) - 1, 0, -1):
        state = backpointers[t, state]
        path[t - 1] = state
    return log_prob


@njit(parallel=True)
def run(symbols, offsets, start, trans, emit):
    log_probs = np.empty(len(offsets) - 1)
    paths = np.empty_like(symbols)
    for k in prange(len(log_probs)):
        a, b = offsets[k], offsets[k + 1]
        log_probs[k] = viterbi(symbols[a:b], start, trans, emit, paths[a:b])
    return log_probs, paths, offsets
