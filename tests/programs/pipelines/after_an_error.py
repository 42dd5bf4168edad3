"""Some iterators of `itertools` go on after an error or an end further up, and some never do."""
from itertools import accumulate, chain, compress, count, dropwhile, filterfalse, islice, pairwise, takewhile

N = 3000


def fails(x):
    return 1000 // (x - 2500)


def stops(*args):
    if args[-1] == 2500:
        raise StopIteration
    return args[-1] + 1


def drain(stage):
    try:
        outcome = len(list(stage))
    except (ZeroDivisionError, TypeError) as error:
        outcome = type(error).__name__
    print(type(stage).__name__, outcome, list(islice(stage, 2)))


for function in (fails, stops):
    drain(accumulate(map(function, range(N))))
    drain(islice(map(function, range(N)), 5, None, 3))
    drain(pairwise(map(function, range(N))))
    drain(chain(map(function, range(N)), "ab"))
    drain(chain.from_iterable(map(lambda x: range(function(x) % 3), range(N))))
    drain(compress(count(), map(function, range(N))))
    drain(compress(map(function, range(N)), count()))
    drain(filterfalse(function, range(N)))
    drain(takewhile(function, range(N)))
    drain(dropwhile(function, range(N)))
drain(accumulate(range(N), stops))
drain(chain(map(lambda x: x, range(N)), 5, "ab"))

# `compress` takes its item before its selector.
data, selectors = iter(range(2 * N)), iter([1, 0, 1] * N)
print(sum(compress(data, [1, 0] * (N // 2))), next(data))
print(sum(compress(range(N), selectors)), len(list(selectors)))


class Doubled(chain):
    def __next__(self):
        return super().__next__() * 2


print(list(Doubled("ab", "c")), compress("ab", [0, 1]).__next__())
