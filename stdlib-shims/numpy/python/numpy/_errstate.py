"""What to do about floating-point errors. The settings belong to the current context, and `_numpy` acts on them."""

import _numpy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Holds the mode of each of `_KINDS`, then the handler.
_settings = _numpy._error_settings()

_KINDS = ("divide", "over", "under", "invalid")
_MODES = ("ignore", "warn", "raise", "call", "print", "log")
_UNCHANGED: Any = object()


def geterr() -> dict[str, str]:
    """The mode for each kind of error."""
    return dict(zip(_KINDS, _settings.get(), strict=False))


def seterr(
    all: str | None = None,
    divide: str | None = None,
    over: str | None = None,
    under: str | None = None,
    invalid: str | None = None,
) -> dict[str, str]:
    """Sets the modes that are given, and returns all the former ones."""
    former = geterr()
    _change(all, (divide, over, under, invalid), _UNCHANGED)
    return former


def geterrcall() -> Any:
    """The handler that the modes `call` and `log` use."""
    return _settings.get()[-1]


def seterrcall(func: Any) -> Any:
    """Sets the handler that the modes `call` and `log` use, and returns the former one."""
    former = geterrcall()
    _change(None, (None,) * len(_KINDS), func)
    return former


class errstate:
    """Changes the modes or the handler within a `with` block or a decorated function."""

    __module__ = "numpy"

    def __init__(
        self,
        *,
        call: Any = _UNCHANGED,
        all: str | None = None,
        divide: str | None = None,
        over: str | None = None,
        under: str | None = None,
        invalid: str | None = None,
    ) -> None:
        self._changes = (all, (divide, over, under, invalid), call)
        self._token = None

    def __enter__(self) -> None:
        if self._token is not None:
            raise TypeError("Cannot enter `np.errstate` twice.")
        self._token = _change(*self._changes)

    def __exit__(self, *_: object) -> None:
        _settings.reset(self._token)

    def __call__(self, func: Callable[..., Any]) -> Callable[..., Any]:
        import functools

        @functools.wraps(func)
        def with_changes(*args: Any, **kwargs: Any) -> Any:
            token = _change(*self._changes)
            try:
                return func(*args, **kwargs)
            finally:
                _settings.reset(token)

        return with_changes


def _change(every: str | None, modes: tuple[str | None, ...], handler: Any) -> Any:
    settings = list(_settings.get())
    for index, own in enumerate(modes):
        mode = every if own is None else own
        if mode in _MODES:
            settings[index] = mode
        elif isinstance(mode, str):
            raise ValueError(f"invalid error mode {mode!r}")
        elif mode is not None:
            raise TypeError(f"invalid error mode {mode!r}, must be a string or None")
    if handler is not _UNCHANGED:
        if not (handler is None or callable(handler) or callable(getattr(handler, "write", None))):
            raise TypeError("python object must be callable or have a callable write method")
        settings[-1] = handler
    return _settings.set(tuple(settings))
