"""Word, bigram and letter-trigram counts of a text, using dicts and string methods."""

import random
import zlib
from collections import Counter, defaultdict

SIZES = {"small": 10_000, "large": 260_000}

SYLLABLES = "ka lo mi ren tu sha vor el an ti qué bo nar is um fe".split()
STOP_WORDS = {"the", "of", "and", "a", "to"}


def setup(n_lines):
    rand = random.Random(22).random
    vocabulary = sorted(STOP_WORDS)
    for _ in range(1500):
        vocabulary.append("".join(SYLLABLES[int(rand() * 16)] for _ in range(1 + int(rand() * 3))))
    lines = []
    for _ in range(n_lines):
        words = [vocabulary[int(rand() * rand() * rand() * len(vocabulary))] for _ in range(6 + int(rand() * 10))]
        words[len(words) // 2] += ","
        lines.append(" ".join(words).capitalize() + ".!?"[int(rand() * 3)])
    return ("\n".join(lines),)


def run(text):
    words = {}
    bigrams = defaultdict(int)
    trigrams = Counter()
    for line in text.splitlines():
        tokens = [token.strip(".,!?").lower() for token in line.split()]
        for word in tokens:
            if word in STOP_WORDS or not word.isalpha():
                continue
            words[word] = words.get(word, 0) + 1
            for i in range(len(word) - 2):
                trigrams[word[i : i + 3]] += 1
        for pair in zip(tokens, tokens[1:]):
            bigrams[pair] += 1
    ranked = sorted(words.items(), key=lambda item: (-item[1], item[0]))
    repeated = [(" ".join(pair), n) for pair, n in bigrams.items() if n > 1]
    return ranked, repeated, trigrams.most_common()


def digest(result):
    return f"{zlib.crc32(repr(result).encode()):08x}"
