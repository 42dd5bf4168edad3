"""The items of a short list are the same objects after they have been wrapped, sorted and filtered."""
from operator import is_
from random import Random

def check(items):
    copy = items[:]
    wrapped = [(x,) for x in items]  # expect: compiled
    for source in copy, wrapped:
        direct = sorted(source)
        decorated = [pair[1] for pair in sorted([(0, x) for x in source])]
        print(all(map(is_, direct, decorated)), set(map(id, direct)) == set(map(id, source)))

numbers = list(range(1000, 4700, 37))
Random(1).shuffle(numbers)
check(list(map(float, numbers)))
check(list(zip(numbers, map(str, numbers))))
