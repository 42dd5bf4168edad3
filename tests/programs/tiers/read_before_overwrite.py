"""A variable keeps what it read from an element that the same iteration then overwrote."""
def last_old_value(xs, new):
    for i, x in enumerate(xs):  # expect: threads parallel lanes
        xs[i] = new
    return x

print(last_old_value([2.75] * 500, 0.5), last_old_value([7] * 500, 1))
