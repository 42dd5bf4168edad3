"""The first of equal maxima wins. A threshold that depends on the best so far is no reduction."""
def argmax(xs):
    best, where = -1.0, -1
    for i in range(len(xs)):  # expect: threads parallel
        if xs[i] > best:
            best, where = xs[i], i
    return best, where

def clear_lead(xs):
    best, where = -1.0, -1
    for i in range(len(xs)):  # expect: compiled sequential
        if xs[i] > best + 20.0:
            best, where = xs[i], i
    return best, where

xs = [i * 7919 % 3001 / 4 for i in range(20_000)]
print(argmax(xs), clear_lead(xs))
