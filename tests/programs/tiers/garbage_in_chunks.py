import resource


def churn(seed, rounds):
    kept, row = [], [seed] * 4000
    for turn in range(rounds):
        row = [*row[1:], turn]
        if turn % 1000 == 0:
            kept.append(row[-2:])
    return kept


def run(rounds):
    first, logged = [[[0]]] * 6, []
    for seed in range(6):  # expect: threads parallel
        first[seed] = churn(seed, 100)
        logged.append(churn(seed, 100))
        logged.append(churn(seed, rounds))
    return first, logged


# Each iteration makes more than a gigabyte of lists, and keeps a few small ones.
first, logged = run(20_000)
print(first, logged[:2], logged[-1][-1])
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 500_000)
