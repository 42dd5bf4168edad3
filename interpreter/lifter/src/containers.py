# The part of the prelude for dicts, sets, deques, caches, sorting, heaps, bisection and the special methods of classes.
#
# The lifter takes a call of a function whose name starts with `odd_` for something that raises, and never follows it.

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections import deque
    from collections.abc import Callable, Iterable
    from typing import Any

    type Method = Callable[[Any], Any]

    def keep_result(wrapper: Any, key: Any, result: Any) -> Any:
        """The host's: adds a result to a cache, and gives it."""


def checked_truth(method: Method, instance: Any) -> bool:
    truth = method(instance)
    return truth if type(truth) is bool else odd_truth(truth)


def checked_length(method: Method, instance: Any) -> int:
    length = method(instance)
    return length if type(length) is int and 0 <= length <= 2**63 - 1 else odd_length(length)


def checked_str(method: Method, instance: Any) -> str:
    text = method(instance)
    return text if type(text) is str else odd_str(text)


def checked_repr(method: Method, instance: Any) -> str:
    text = method(instance)
    return text if type(text) is str else odd_repr(text)


def has_length(method: Method, instance: Any) -> bool:
    return checked_length(method, instance) > 0


def checked_iterator(method: Method, instance: Any) -> Any:
    return as_iterator(method(instance))


def as_iterator(items: Any) -> Any:
    """The lifter has its own."""
    return iter(type("", (), {"__iter__": lambda _: items})())


def odd_truth(truth: Any) -> bool:
    return bool(type("", (), {"__bool__": lambda _: truth})())


def odd_length(length: Any) -> int:
    return len(type("", (), {"__len__": lambda _: length})())


def odd_str(text: Any) -> str:
    return str(type("", (), {"__str__": lambda _: text})())


def odd_repr(text: Any) -> str:
    return repr(type("", (), {"__repr__": lambda _: text})())


def are_equal(first: Any, second: Any) -> bool:
    if len(first) != len(second):
        return False
    for a, b in zip(first, second):  # noqa: B905
        if not are_equal_items(a, b):
            return False
    return len(first) == len(second)


def are_unequal(first: Any, second: Any) -> bool:
    return not are_equal(first, second)


def are_equal_items(a: Any, b: Any) -> bool:
    if type(a) is list and type(b) is list:
        return a == b
    return (a,) == (b,)


def add_all(target: set[Any], items: Iterable[Any]) -> None:
    for item in items:
        target.add(item)


def discard_all(target: set[Any], items: set[Any]) -> None:
    for item in target.copy() if len(target) <= len(items) else items:
        if item in items:
            target.discard(item)


def with_all_added(target: set[Any], items: Iterable[Any]) -> set[Any]:
    for item in items:
        target.add(item)
    return target


def with_all_discarded(target: set[Any], items: set[Any]) -> set[Any]:
    discard_all(target, items)
    return target


def with_only_common(target: set[Any], items: set[Any]) -> set[Any]:
    """Equal items cannot be told apart."""
    for item in target.copy():
        if item not in items:
            target.discard(item)
    return target


def with_all_toggled(target: set[Any], items: set[Any]) -> set[Any]:
    for item in set(items):
        if item in target:
            target.discard(item)
        else:
            target.add(item)
    return target


def frozen_of(items: Iterable[Any]) -> frozenset[Any]:
    return frozenset({item for item in items})


def union_of(first: set[Any], second: Iterable[Any]) -> set[Any]:
    return with_all_added(first.copy(), second)


def intersection_of(first: set[Any], second: set[Any]) -> set[Any]:
    if len(first) < len(second):
        return {item for item in first if item in second}
    return {item for item in second if item in first}


def difference_of(first: set[Any], second: set[Any]) -> set[Any]:
    return {item for item in first if item not in second}


def symmetric_difference_of(first: set[Any], second: set[Any]) -> set[Any]:
    return with_all_toggled(set(second), first)


def frozen_union_of(first: set[Any], second: set[Any]) -> frozenset[Any]:
    return frozenset(with_all_added(set(first), second))


def frozen_intersection_of(first: set[Any], second: set[Any]) -> frozenset[Any]:
    return frozenset(intersection_of(first, second))


def frozen_difference_of(first: set[Any], second: set[Any]) -> frozenset[Any]:
    return frozenset(difference_of(first, second))


def is_same_set(first: set[Any], second: set[Any]) -> bool:
    return len(first) == len(second) and is_superset(second, first)


def is_other_set(first: set[Any], second: set[Any]) -> bool:
    return not is_same_set(first, second)


def is_proper_subset(first: set[Any], second: set[Any]) -> bool:
    return len(first) < len(second) and is_superset(second, first)


def is_proper_superset(first: set[Any], second: set[Any]) -> bool:
    return is_proper_subset(second, first)


def is_disjoint(first: set[Any], items: Iterable[Any]) -> bool:
    for item in items:
        if item in first:
            return False
    return True


def are_disjoint(first: set[Any], second: set[Any]) -> bool:
    return is_disjoint(first, second) if len(second) <= len(first) else is_disjoint(second, first)


def is_superset(first: set[Any], items: Iterable[Any]) -> bool:
    for item in items:
        if item not in first:
            return False
    return True


def is_subset(first: set[Any], second: set[Any]) -> bool:
    return len(first) <= len(second) and is_superset(second, first)


def update_from(target: dict[Any, Any], source: dict[Any, Any]) -> None:
    for key, value in source.items():
        target[key] = value


def with_all_entries(target: dict[Any, Any], source: dict[Any, Any]) -> dict[Any, Any]:
    update_from(target, source)
    return target


def dict_of_keys(keys: Iterable[Any], value: Any) -> dict[Any, Any]:
    return {key: value for key in keys}


def merged(first: dict[Any, Any], second: dict[Any, Any]) -> dict[Any, Any]:
    return with_all_entries(first.copy(), second)


def is_same_dict(first: dict[Any, Any], second: dict[Any, Any]) -> bool:
    if len(first) != len(second):
        return False
    for key, value in first.items():
        if key not in second or not are_equal_items(value, second[key]):
            return False
    return True


def is_other_dict(first: dict[Any, Any], second: dict[Any, Any]) -> bool:
    return not is_same_dict(first, second)


def update_with(target: dict[Any, Any], pairs: Iterable[Any]) -> None:
    for pair in pairs:
        if type(pair) is tuple and len(pair) == 2:
            target[pair[0]] = pair[1]
        else:
            odd_pair(target, pair)


def odd_pair(target: dict[Any, Any], pair: Any) -> None:
    dict.update(target, [pair])


def with_all_pairs(target: dict[Any, Any], pairs: Iterable[Any]) -> dict[Any, Any]:
    update_with(target, pairs)
    return target


def with_all_counted(target: dict[Any, int], items: Iterable[Any]) -> dict[Any, int]:
    for item in items:
        target[item] = target.get(item, 0) + 1
    return target


def with_all_appended(target: deque[Any], items: Iterable[Any]) -> deque[Any]:
    for item in items:
        target.append(item)
    return target


def rotate(ring: deque[Any], steps: int) -> None:
    count = len(ring)
    if count > 1:
        steps %= count
        if steps == 0:
            ring.append(ring.pop())  # Iterators must notice.
        elif steps <= count // 2:
            for _ in range(steps):
                ring.appendleft(ring.pop())
        else:
            for _ in range(count - steps):
                ring.append(ring.popleft())


def missing(table: dict[Any, Any], key: Any, factory: Callable[[], Any]) -> Any:
    table[key] = made = factory()
    return made


def uncached(wrapper: Any, function: Callable[..., Any], counts: list[int], key: Any, arguments: Any) -> Any:
    counts[1] += 1
    return keep_result(wrapper, key, function(*arguments))


def on_list_of(function: Method, items: Iterable[Any]) -> Any:
    return function([item for item in items])


def sorted_by(iterable: Iterable[Any], /, *, key: Method, reverse: bool = False) -> list[Any]:
    items = list(iterable)
    return [items[index] for index in order_of([key(item) for item in items], reverse)]


def sort_by(target: list[Any], /, *, key: Method, reverse: bool = False) -> None:
    """As in CPython, the list seems empty meanwhile."""
    items = target.copy()
    target.clear()
    try:
        items = [items[index] for index in order_of([key(item) for item in items], reverse)]
    finally:
        was_changed = len(target) > 0
        target[:] = items
    if was_changed:
        raise ValueError("list modified during sort")


def order_of(ranks: list[Any], reverse: bool) -> list[int]:
    """The lifter has its own."""
    return sorted(range(len(ranks)), key=ranks.__getitem__, reverse=reverse)


# A heap's items trade places at each step, so it has all of them whenever a comparison raises.
# With `most`, the greatest is on top.


def heap_push(heap: list[Any], item: Any, most: bool, /) -> None:
    heap.append(item)
    rise(heap, 0, len(heap) - 1, most)


def heap_pop(heap: list[Any], most: bool, /) -> Any:
    if not heap:
        raise IndexError("index out of range")
    last = heap.pop()
    if not heap:
        return last
    first, heap[0] = heap[0], last
    sink(heap, 0, most)
    return first


def heap_replace(heap: list[Any], item: Any, most: bool, /) -> Any:
    if not heap:
        raise IndexError("index out of range")
    first, heap[0] = heap[0], item
    sink(heap, 0, most)
    return first


def heap_push_pop(heap: list[Any], item: Any, most: bool, /) -> Any:
    return heap_replace(heap, item, most) if heap and (item < heap[0] if most else heap[0] < item) else item


def make_heap(heap: list[Any], most: bool, /) -> None:
    for top in range(len(heap) // 2 - 1, -1, -1):
        sink(heap, top, most)


def rise(heap: list[Any], top: int, place: int, most: bool) -> None:
    item = heap[place]
    while place > top:
        above = (place - 1) >> 1
        parent = heap[above]
        if not (parent < item if most else item < parent):
            break
        heap[place], heap[above] = parent, item
        place = above


def sink(heap: list[Any], top: int, most: bool) -> None:
    """Takes the item down to a leaf, and back up as far as it belongs."""
    end, place, item = len(heap), top, heap[top]
    while (below := 2 * place + 1) < end:
        if below + 1 < end:
            below += not (heap[below + 1] < heap[below] if most else heap[below] < heap[below + 1])
        heap[place], heap[below] = heap[below], item
        place = below
    rise(heap, top, place, most)


def bisect_left(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Method | None = None) -> int:
    if lo < 0:
        raise ValueError("lo must be non-negative")
    stop = len(a) if hi is None or hi == -1 else hi
    while lo < stop:
        middle = (lo + stop) >> 1
        if (a[middle] if key is None else key(a[middle])) < x:
            lo = middle + 1
        else:
            stop = middle
    return lo


def bisect_right(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Method | None = None) -> int:
    if lo < 0:
        raise ValueError("lo must be non-negative")
    stop = len(a) if hi is None or hi == -1 else hi
    while lo < stop:
        middle = (lo + stop) >> 1
        if x < (a[middle] if key is None else key(a[middle])):
            stop = middle
        else:
            lo = middle + 1
    return lo


def insort_left(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Method | None = None) -> None:
    a.insert(bisect_left(a, x if key is None else key(x), lo, hi, key=key), x)


def insort_right(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Method | None = None) -> None:
    a.insert(bisect_right(a, x if key is None else key(x), lo, hi, key=key), x)
