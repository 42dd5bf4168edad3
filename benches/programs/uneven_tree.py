"""Counts the nodes of a random tree. Each node splits its weight at random, so no two branches are alike."""

MODULUS = 2**31 - 1


def explore(seed: int, weight: int) -> tuple[int, int]:
    if weight < 4:
        return 1, weight
    seed = seed * 48271 % MODULUS
    share = weight * (1 + seed % 97) ** 2 // 10_000
    left_nodes, left_rest = explore(seed + 1, share)
    right_nodes, right_rest = explore(seed + 2, weight - share - 1)
    return 1 + left_nodes + right_nodes, left_rest + right_rest


print(explore(1, 300_000_000))
