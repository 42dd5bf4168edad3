"""Finds where short motifs nearly match a made-up genome. Strings, slices and generator expressions."""

BASES = "ACGT"


def make_genome(length: int, seed: int) -> str:
    letters: list[str] = []
    while len(letters) < length:
        seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
        letters.append(BASES[seed >> 16 & 3])
    return "".join(letters)


def mismatches(one: str, other: str) -> int:
    return sum(a != b for a, b in zip(one, other, strict=False))


genome = make_genome(400_000, seed=7)
for number in range(20):
    motif = genome[number * 997 : number * 997 + 14]
    near = [at for at in range(len(genome) - len(motif) + 1) if mismatches(genome[at : at + len(motif)], motif) <= 3]
    print(motif, len(near), near[:3])
