"""An upper bound of -1 stands for the length."""

import bisect


def places(xs):
    return [(bisect.bisect_left(xs, x, 0, -1), bisect.bisect_right(xs, x, 0, -1)) for x in range(5)]  # expect: compiled


print(places([0, 1, 1, 2, 4]))
