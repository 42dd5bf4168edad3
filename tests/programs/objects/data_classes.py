"""The methods that `dataclass` writes."""

from dataclasses import dataclass, field


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


@dataclass(order=True)
class Job:
    rank: float
    name: str = "job"
    tags: list = field(default_factory=list, compare=False)

    def __post_init__(self):
        self.tags.append(self.rank)


@dataclass(frozen=True, slots=True)
class Cell:
    row: int
    column: int = 0


@dataclass(frozen=True)
class Deep(Cell):
    depth: int = 1


def jobs(ranks):
    out = []
    for rank in ranks:  # expect: compiled
        a, b = Job(rank), Job(name="job", rank=1)
        out.append((a, a == b, a != b, a < b, a >= b, a == a, a == Job(rank), a == rank, a.tags is b.tags))
    return out


def cells(n):
    seen = {}
    for i in range(n):
        seen[Cell(i % 3)] = Deep(i) == Cell(i), Deep(i, depth=i)
    return seen


def thaw(n):
    for i in range(n):  # expect: compiled
        cell = Cell(i)
        if i == 3:
            cell.row = 0


attempt(jobs, [0, 1, 1.0, 2.5, float("nan")])
attempt(cells, 7)
attempt(thaw, 5)
