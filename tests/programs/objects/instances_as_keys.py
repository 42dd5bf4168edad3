"""Named tuples, frozen dataclasses, enum members and complex numbers as the keys of dicts and sets."""

from collections import Counter, deque, namedtuple
from dataclasses import dataclass, field
from enum import Enum, Flag


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


Point = namedtuple("Point", "x y")
Other = namedtuple("Other", "x y")


class Way(Enum):
    UP = 0
    RIGHT = 1
    DOWN = 2
    LEFT = 3
    NORTH = 0


class Mode(Flag):
    A = 1
    B = 2


@dataclass(frozen=True)
class Cell:
    x: int
    y: int


@dataclass(frozen=True)
class Twin:
    x: int
    y: int


@dataclass(frozen=True, slots=True)
class Pose:
    at: Cell
    way: Way
    name: str = "pose"


@dataclass(frozen=True)
class Noted:
    x: int
    note: int = field(compare=False)


@dataclass(frozen=True)
class Link:
    x: int
    rest: object


@dataclass(unsafe_hash=True)
class Loose:
    x: int


def counted(kind, n):
    seen = {kind(0, 0): 5}
    for i in range(n):  # expect: compiled
        key = kind(i % 5 - 2, i % 3 - 2)
        seen[key] = seen.get(key, 0) + 1
    return seen, seen[kind(-1, -1)], kind(-2, -2) in seen, kind(7, 7) in seen


def first_is_kept(kind, n):
    made, seen = [], set()
    for i in range(n):  # expect: compiled
        made.append(kind(i % 4, 1))
        seen.add(made[-1])
    return sorted(index for index, it in enumerate(made) for key in seen if key is it)


def search(kind, size):
    start = kind(0, 0)
    steps, queue = {start: 0}, deque([start])
    while queue:  # expect: compiled
        here = queue.popleft()
        for dx, dy in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            there = kind(here.x + dx, here.y + dy)
            if abs(there.x) < size and abs(there.y) < size and there not in steps:
                steps[there] = steps[here] + 1
                queue.append(there)
    return len(steps), steps[kind(3, -4)], sum(key.x * count for key, count in steps.items()), steps.popitem()


def mixed(kinds, n):
    seen = Counter()
    for i in range(n):
        seen[kinds[i > 50 and i % 2](i % 2, 1)] += 1
        seen[kinds[0](1, 1)] += 1
    return seen


def equal_numbers(kind, n):
    seen = {}
    for i in range(n):
        seen[kind(i % 2, 1) if i < 60 else kind(float(i % 3), True)] = i
    return seen


def thinned(kind, n):
    seen = {kind(i, 0) for i in range(10)}
    for i in range(n):  # expect: compiled
        seen.discard(kind(i % 20, 0))
        seen.add(kind(i * 7 % 20, 0))
    return sorted((it.x, it.y) for it in seen), [kind(i, 0) in seen for i in range(6)]


def frozen(n):
    groups = []
    for i in range(n):  # expect: compiled
        groups.append(frozenset([Cell(i, 1), Cell(i, 1), Cell(0, i)]))
    return Cell(n - 1, 1) in groups[-1], groups[-1] == {Cell(0, n - 1), Cell(n - 1, 1)}, len(groups[3])


def nested(n):
    seen, pairs, way = {}, set(), Way.UP
    for i in range(n):  # expect: compiled
        way = Way((way.value + i) % 4)
        seen[Pose(Cell(i % 2, 0), way)] = i
        pairs.add((Cell(i % 2, 1), way))
    return seen, seen[Pose(Cell(0, 0), Way.UP)], len(pairs), (Cell(0, 1), Way.UP) in pairs


def members(n):
    costs, ways, visits = {Way.UP: 1, Way.DOWN: 10}, list(Way), {}
    for i in range(n):  # expect: compiled
        way = ways[i % 4]
        visits[way] = visits.get(way, 0) + costs.get(way, way.value) + len(way.name) + (way is Way.NORTH)
    return visits, visits[Way.LEFT], hash(Way.LEFT) == hash("LEFT")


def the_class(n):
    total = 0
    for i in range(n):
        for way in Way:
            total += way.value * len(Way) + Way["DOWN"].value + (i in Way)
        total += Way(i // 20).value
    return total


def flags(n):
    seen, modes = Counter(), [Mode.A, Mode.A | Mode.B, Mode(0)]
    for i in range(n):
        seen[modes[i % 3]] += modes[i % 3].value
    return seen, seen[Mode(3)]


def odd_classes(n):
    noted, chains, loose, chain = set(), set(), set(), None
    for i in range(n):
        noted.add(Noted(i % 3, i))
        chain = Link(i % 2, chain if i % 6 else None)
        chains.add(chain)
        loose.add(Loose(i % 4))
    return sorted(it.note for it in noted), len(chains), len(loose)


def not_a_number(n):
    seen, nan = set(), float("nan")
    for i in range(n):
        seen.add(Point(nan if i > 50 else 0.5, 1.0))
    return len(seen)


def hidden_hash(n):
    global hash
    seen = set()
    try:
        for i in range(n):
            if i == 70:
                hash = None
            seen.add(Cell(i, i))
    finally:
        del hash
        print(len(seen))


def changed_keys(n):
    keys = [Cell(i, 0) for i in range(3)]
    counts = dict.fromkeys(keys, 0)
    object.__setattr__(keys[0], "x", 1)
    object.__setattr__(keys[1], "y", 5)
    for i in range(n):
        counts[keys[2]] += 1 + (Cell(1, 5) in counts)
        counts[Cell(7, 7)] = i
    return counts


def other_hash(n):
    global hash
    hash = len
    cells = {Cell(i, i): i for i in range(n)}
    while len(cells) > 10:
        cells.popitem()
    found = Cell(3, 3) in cells
    del hash
    return found


def plane(n):
    grid = {complex(x, y): x * y for x in range(-2, 3) for y in range(-2, 3)}
    total = 0
    for i in range(n):  # expect: compiled
        total += grid.get(complex(i % 7 - 3, -0.0) * 1j, 100) + grid[-1j * (i % 3)]
        grid[complex(-0.0, i % 4)] = i
    return total, len(grid), grid.get(2), list(grid)[-2:]


def as_tuple(x, y):
    return x, y


for kind in Point, Cell:
    attempt(counted, kind, 100)
    attempt(first_is_kept, kind, 100)
    attempt(search, kind, 9)
    attempt(equal_numbers, kind, 100)
    attempt(thinned, kind, 105)
for kinds in (Point, Other), (Point, as_tuple), (Cell, Twin), (Cell, Point), (as_tuple, Point):
    attempt(mixed, kinds, 100)
attempt(frozen, 100)
attempt(nested, 100)
attempt(members, 100)
attempt(the_class, 80)
try:
    the_class(100)
except ValueError as error:
    print(error)
attempt(flags, 100)
attempt(odd_classes, 100)
attempt(not_a_number, 100)
attempt(hidden_hash, 100)
attempt(changed_keys, 100)
attempt(other_hash, 100)
attempt(plane, 100)
