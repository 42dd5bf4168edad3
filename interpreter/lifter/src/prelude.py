"""Python versions of the builtins that loop, for the lifter to inline.

Each does what CPython's does, in the same order. Anything out of the ordinary, such as an empty argument, is left
to the real builtin, so that errors keep its wording. These frames never show in a traceback: the host removes those
of the functions, and the generators remove their own. The host also gives this module its own copy of the builtins.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

MISSING: Any = object()


def sum_of(iterable: Iterable[Any], start: Any = 0) -> Any:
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
                return sum_plainly(items, count)
        else:
            return count
    if type(total) is float:
        high, lost = float(total), 0.0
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
    return sum_plainly(items, total)


def sum_plainly(items: Iterator[Any], total: Any) -> Any:
    for item in items:
        total = total + item
    return total


def min_of(iterable: Iterable[Any], *, key: Any = None, default: Any = MISSING) -> Any:
    items = iter(iterable)
    for best in items:
        least = best if key is None else key(best)
        for item in items:
            rank = item if key is None else key(item)
            if rank < least:
                best, least = item, rank
        return best
    return min(()) if default is MISSING else default


def max_of(iterable: Iterable[Any], *, key: Any = None, default: Any = MISSING) -> Any:
    items = iter(iterable)
    for best in items:
        most = best if key is None else key(best)
        for item in items:
            rank = item if key is None else key(item)
            if rank > most:
                best, most = item, rank
        return best
    return max(()) if default is MISSING else default


def any_of(iterable: Iterable[Any]) -> bool:
    for item in iterable:
        if item:
            return True
    return False


def all_of(iterable: Iterable[Any]) -> bool:
    for item in iterable:
        if not item:
            return False
    return True


def next_of(items: Iterator[Any], default: Any = MISSING) -> Any:
    for item in items:
        return item
    return next(iter(())) if default is MISSING else default


def list_of(iterable: Iterable[Any]) -> list[Any]:
    return [item for item in iterable]


def tuple_of(iterable: Iterable[Any]) -> tuple[Any, ...]:
    return tuple([item for item in iterable])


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


def consume(function: Callable[..., Any], seen: list[Any], rest: Iterator[Any]) -> Any:
    """For a builtin that has already taken some items from a generator."""
    return function(chained(seen, rest) if seen else rest)


def chained(seen: list[Any], rest: Iterator[Any]) -> Iterator[Any]:
    for item in seen:
        yield item
    for item in rest:
        yield item


def unlisted(error: BaseException) -> None:
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next


def mapping(function: Callable[[Any], Any], items: Iterator[Any]) -> Iterator[Any]:
    try:
        for item in items:
            yield function(item)
    except StopIteration:
        return
    except BaseException as error:
        unlisted(error)
        raise


def filtering(function: Callable[[Any], Any] | None, items: Iterator[Any]) -> Iterator[Any]:
    try:
        for item in items:
            if item if function is None else function(item):
                yield item
    except StopIteration:
        return
    except BaseException as error:
        unlisted(error)
        raise


def enumerating(items: Iterator[Any], count: int) -> Iterator[tuple[int, Any]]:
    try:
        for item in items:
            yield count, item
            count += 1
    except BaseException as error:
        unlisted(error)
        raise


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


def zipping(left: Iterator[Any], right: Iterator[Any]) -> Iterator[tuple[Any, Any]]:
    try:
        for first in left:
            for second in right:
                yield first, second
                break
            else:
                return
    except BaseException as error:
        unlisted(error)
        raise
