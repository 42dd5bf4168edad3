"""The parts of `_decimal` that have no need to be native."""

from collections import namedtuple
from collections.abc import Iterator, MutableMapping

from _decimal_core import _SIGNALS, Context, _signal

IEEE_CONTEXT_MAX_BITS = 512

DecimalTuple = namedtuple("DecimalTuple", "sign digits exponent", module="decimal")


class SignalDict(MutableMapping[type, bool]):
    """A live view of a context's flags, or of its traps."""

    __slots__ = ("_context", "_name")

    def __init__(self, context: Context, name: str) -> None:
        self._context = context
        self._name = name

    def __getitem__(self, signal: type) -> bool:
        is_set: bool = _signal(self._context, self._name, signal)
        return is_set

    def __setitem__(self, signal: type, value: object) -> None:
        _signal(self._context, self._name, signal, value)

    def __delitem__(self, signal: type) -> None:
        raise ValueError("signal keys cannot be deleted")

    def __iter__(self) -> Iterator[type]:
        yield from _SIGNALS

    def __len__(self) -> int:
        return len(_SIGNALS)

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{signal!r}:{value}" for signal, value in self.items()) + "}"

    def copy(self) -> dict[type, bool]:
        return dict(self)


def IEEEContext(bits: int, /) -> Context:
    """The context of the IEEE 754 decimal format with this many bits."""
    if not isinstance(bits, int):
        raise TypeError("an integer is required")
    if not -(2**63) <= bits < 2**63:
        raise OverflowError("Python int too large to convert to C ssize_t")
    if bits not in range(32, IEEE_CONTEXT_MAX_BITS + 1, 32):
        raise ValueError(f"argument must be a multiple of 32, with a maximum of {IEEE_CONTEXT_MAX_BITS}")
    highest = 3 << (bits // 16 + 3)
    return Context(bits // 32 * 9 - 2, "ROUND_HALF_EVEN", 1 - highest, highest, 1, 1, [], [])
