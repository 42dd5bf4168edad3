"""Python versions of the builtins that loop, for the lifter to inline.

Each does what CPython's does, in the same order. Anything out of the ordinary, such as an empty argument, is left
to the real builtin, so that errors keep its wording. These frames never show in a traceback: the host removes them.
It also gives this module its own copy of the builtins.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    type Items = Iterator[Any]
    type Function = Callable[..., Any]
    type Step = tuple[Any, ...]

    def abandoned() -> bool:
        """The host's: whether the caller will not be compiled after all, so that the real builtin is faster."""


MISSING: Any = object()
# The lifter takes this for false. A result must not depend on it.
INTERPRETED = True
END, GIVE, SKIP, CLOSE = range(4)


def prod_of(iterable: Iterable[Any], /, *, start: Any = 1) -> Any:
    for item in iterable:
        start = start * item
    return start


def next_of(items: Iterator[Any], default: Any = MISSING) -> Any:
    for item in items:
        return item
    return next(iter(())) if default is MISSING else default


def list_of(iterable: Iterable[Any]) -> list[Any]:
    return [item for item in iterable]


def array_of(kind: Any, code: str, items: Iterable[Any]) -> Any:
    made = kind(code)
    for item in items:
        made.append(item)
    return made


def tuple_of(iterable: Iterable[Any]) -> tuple[Any, ...]:
    return tuple([item for item in iterable])


def short_tuple_of(items: Iterator[Any], taken: tuple[Any, ...]) -> tuple[Any, ...]:
    """For a few items, which then need no list."""
    for item in items:
        return short_tuple_of(items, taken + (item,))
    return taken


def set_of(iterable: Iterable[Any]) -> set[Any]:
    return {item for item in iterable}


def unpacked(items: Iterator[Any], taken: tuple[Any, ...], wanted: int) -> tuple[Any, ...]:
    """Recursion gives each length a type of its own. `min` leaves a wrong length to the interpreter."""
    for item in items:
        return min([taken + (item,)]) if len(taken) == wanted else unpacked(items, taken + (item,), wanted)
    return taken if len(taken) == wanted else min([taken])


def sorted_of(iterable: Iterable[Any], *, reverse: bool = False) -> list[Any]:
    items = list(iterable)
    items.sort(reverse=reverse)
    return items


def join_of(separator: str, iterable: Iterable[str]) -> str:
    return separator.join([item for item in iterable])


def extend_with(target: list[Any], iterable: Iterable[Any]) -> None:
    for item in iterable:
        target.append(item)


def assign_items(target: list[Any], start: Any, stop: Any, step: Any, iterable: Iterable[Any]) -> None:
    target[start:stop:step] = [item for item in iterable]


# One-item tuples compare as the items of a list do: by identity first, which matters for NaN.
def contains(sequence: Iterable[Any], wanted: Any) -> bool:
    for item in sequence:
        if (item,) == (wanted,):
            return True
    return False


def count_of(sequence: Iterable[Any], wanted: Any) -> int:
    count = 0
    for item in sequence:
        if (item,) == (wanted,):
            count += 1
    return count


def index_of(sequence: list[Any], wanted: Any) -> int:
    for index, item in enumerate(sequence):
        if (item,) == (wanted,):
            return index
    return sequence.index(wanted, len(sequence))


def remove_from(sequence: list[Any], wanted: Any) -> None:
    for index in range(len(sequence)):
        if (sequence[index],) == (wanted,):
            del sequence[index]
            return
    list.remove([], wanted)


# A builtin that has already taken some items can also go on in one of these, which is then compiled from its start.


def resume_sum(iterable: Iterable[Any], start: Any = 0, lost: float = 0.0) -> Any:
    items = iter(iterable)
    total = start
    # `int` and `float` of what is one already do nothing, but tell the lifter which it is.
    if type(total) is int and -(2**63) <= total <= 2**63 - 1:
        count = int(total)
        for item in items:
            if type(item) is not int and type(item) is not bool:
                total = count + item
                break
            whole = int(item)
            count += whole
            if not -(2**63) <= whole <= 2**63 - 1 or not -(2**63) <= count <= 2**63 - 1:
                return resume_plain_sum(items, count)
        else:
            return count
    if type(total) is float:
        high = float(total)
        for item in items:
            if type(item) is float or type(item) is int or type(item) is bool:
                term = float(item)
            elif issubclass(type(item), int):
                term = float(int.__index__(item))
            else:
                total = (high + lost if lost and lost - lost == 0 else high) + item
                break
            rounded = high + term
            large, small = (high, term) if abs(high) >= abs(term) else (term, high)
            lost += large - rounded + small
            high = rounded
        else:
            return high + lost if lost and lost - lost == 0 else high
    if type(total) is complex:
        return sum(items, total)
    return resume_plain_sum(items, total)


def resume_plain_sum(items: Iterator[Any], total: Any) -> Any:
    for item in items:
        total = total + item
    return total


def resume_min(
    iterable: Iterable[Any], key: Any = None, best: Any = MISSING, least: Any = None, default: Any = MISSING
) -> Any:
    items = iter(iterable)
    if best is MISSING:
        for best in items:
            least = best if key is None else key(best)
            break
        else:
            return min(()) if default is MISSING else default
    for item in items:
        rank = item if key is None else key(item)
        if rank < least:
            best, least = item, rank
    return best


def resume_max(
    iterable: Iterable[Any], key: Any = None, best: Any = MISSING, most: Any = None, default: Any = MISSING
) -> Any:
    items = iter(iterable)
    if best is MISSING:
        for best in items:
            most = best if key is None else key(best)
            break
        else:
            return max(()) if default is MISSING else default
    for item in items:
        rank = item if key is None else key(item)
        if rank > most:
            best, most = item, rank
    return best


def resume_any(iterable: Iterable[Any]) -> bool:
    items = iter(iterable)
    for item in items:
        if item:
            return True
        if INTERPRETED and abandoned():
            return any(items)
    return False


def resume_all(iterable: Iterable[Any]) -> bool:
    items = iter(iterable)
    for item in items:
        if not item:
            return False
        if INTERPRETED and abandoned():
            return all(items)
    return True


def resume_reduce(items: Items, function: Function, /, initial: Any = MISSING) -> Any:
    total = initial
    if total is MISSING:
        for first in items:
            total = first
            break
        else:
            raise TypeError("reduce() of empty iterable with no initial value")
    for item in items:
        total = function(total, item)
    return total


def resume_prod(items: Items, total: Any) -> Any:
    return prod_of(items, start=total)


def resume_list(items: Items, seen: list[Any]) -> list[Any]:
    for item in items:
        seen.append(item)
        if INTERPRETED and abandoned():
            seen.extend(items)
            break
    return seen


def resume_count(items: Iterable[Any], count: int) -> range:
    """For `list` inside `len`. The interpreter keeps the items, since it may meet some whose death can be noticed."""
    kept = None
    for item in items:
        count += 1
        if INTERPRETED:
            kept = kept or []
            kept.append(item)
    return range(count)


def resume_set(items: Items, seen: set[Any]) -> set[Any]:
    for item in items:
        seen.add(item)
        if INTERPRETED and abandoned():
            seen.update(items)
            break
    return seen


def transposing(rows: list[list[Any]]) -> Iterator[tuple[Any, ...]]:
    index = 0
    while rows:
        column = []
        for row in rows:
            if index >= len(row):
                return
            column.append(row[index])
        yield tuple(column)
        index += 1


# A step takes an iterator's parts. It returns its outcome, an item, and all the parts that change, which come last.
# None of its loops goes round, and it changes nothing itself. So it can be dropped if its first source skips.


def map_step(function: Function, items: Items) -> Step:
    for item in items:
        return GIVE, function(item)
    return (END,)


def map_several_step(function: Function, *sources: Items) -> Step:
    for row in zip(*sources):  # noqa: B905
        return GIVE, function(*row)
    return (END,)


def starmap_step(function: Function, rows: Items) -> Step:
    for row in rows:
        return GIVE, function(*row)
    return (END,)


def filter_step(function: Function | None, items: Items) -> Step:
    for item in items:
        if item if function is None else function(item):
            return GIVE, item
        return SKIP, None
    return (END,)


def filterfalse_step(function: Function | None, items: Items) -> Step:
    for item in items:
        if item if function is None else function(item):
            return SKIP, None
        return GIVE, item
    return (END,)


def compress_step(items: Items, selectors: Items) -> Step:
    for item in items:
        for selector in selectors:
            if selector:
                return GIVE, item
            return SKIP, None
        break
    return (END,)


def takewhile_step(function: Function, items: Items) -> Step:
    for item in items:
        if function(item):
            return GIVE, item
        return (CLOSE,)
    return (END,)


def dropwhile_step(function: Function, items: Items, *has_failed: None) -> Step:
    for item in items:
        if not has_failed and function(item):
            return SKIP, None
        return GIVE, item, None
    return (END,)


def accumulate_step(function: Function | None, items: Items, initial: Any, *total: Any) -> Step:
    if not total and initial is not None:
        return GIVE, initial, initial
    for item in items:
        if total:
            item = total[0] + item if function is None else function(total[0], item)
        return GIVE, item, item
    return (END,)


def islice_step(items: Items, start: int, limit: int, step: int, taken: int) -> Step:
    if taken < limit:
        for item in items:
            after = taken + 1
            if taken < start or (taken - start) % step:
                return SKIP, None, after
            return GIVE, item, after
    return (CLOSE,)


def chain_step(source: Items, *active: Items) -> Step:
    if active:
        for item in active[0]:
            return GIVE, item, active[0]
        return SKIP, None
    for part in source:
        return SKIP, None, iter(part)
    return (CLOSE,)


def pairwise_step(items: Items, *old: Any) -> Step:
    for item in items:
        if old:
            return GIVE, (old[0], item), item
        return SKIP, None, item
    return (CLOSE,)


def count_step(step: float, count: float) -> Step:
    return GIVE, count, count + step


def repeat_step(item: Any, *times: int) -> Step:
    if not times:
        return GIVE, item
    if times[0] > 0:
        return GIVE, item, times[0] - 1
    return (END,)


def enumerate_step(items: Items, count: int) -> Step:
    for item in items:
        return GIVE, (count, item), count + 1
    return (END,)


def zip_step(items: Items, *others: Items) -> Step:
    for first in items:
        if not others:
            return GIVE, (first,)
        for second in others[0]:
            if len(others) == 1:
                return GIVE, (first, second)
            for third in others[1]:
                return GIVE, (first, second, third)
            break
        break
    return (END,)
