"""The options that decide how arrays print. Each thread and task has its own, but for how scalars print."""

from _contextvars import ContextVar

import _numpy

import numpy as np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    type Options = dict[str, Any]

_DEFAULTS = {
    "edgeitems": 3,
    "threshold": 1000,
    "floatmode": "maxprec",
    "precision": 8,
    "suppress": False,
    "linewidth": 75,
    "nanstr": "nan",
    "infstr": "inf",
    "sign": "-",
    "formatter": None,
    "legacy": False,
    "override_repr": None,
}

# The values of `legacy`. These versions wrote `3.0` for `np.float64(3.0)`, and no shape after a summary.
_PLAIN_SCALARS = ("1.21", "1.25")

current: ContextVar[Options] = ContextVar("format_options", default=_DEFAULTS)


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    suppress: bool | None = None,
    nanstr: str | None = None,
    infstr: str | None = None,
    formatter: Any = None,
    sign: str | None = None,
    floatmode: str | None = None,
    *,
    legacy: Any = None,
    override_repr: Any = None,
) -> None:
    """Changes the options that are given. `formatter` and `override_repr` last only until the next call."""
    options = changed(
        precision=precision,
        threshold=threshold,
        edgeitems=edgeitems,
        linewidth=linewidth,
        suppress=suppress,
        nanstr=nanstr,
        infstr=infstr,
        sign=sign,
        floatmode=floatmode,
        legacy=legacy,
    )
    _install(options | {"formatter": formatter, "override_repr": override_repr})


def get_printoptions() -> Options:
    """A copy of the options in force."""
    return dict(current.get())


class printoptions:
    """Takes the arguments of `set_printoptions`, for the length of a `with` block or of a decorated function."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._args, self._kwargs = args, kwargs

    def __enter__(self) -> Options:
        self._before = current.get()
        set_printoptions(*self._args, **self._kwargs)
        return get_printoptions()

    def __exit__(self, *_: object) -> None:
        _install(self._before)

    def __call__(self, function: Any) -> Any:
        import functools

        @functools.wraps(function)
        def wrapped(*args: Any, **kwargs: Any) -> Any:
            with printoptions(*self._args, **self._kwargs):
                return function(*args, **kwargs)

        return wrapped


def _install(options: Options) -> None:
    current.set(options)
    _numpy._set_plain_repr(options["legacy"] in _PLAIN_SCALARS)


def changed(**given: Any) -> Options:
    """The options in force, but for those given as something other than None."""
    given = {name: value for name, value in given.items() if value is not None}
    if not given:
        return current.get()
    if given.get("floatmode", "fixed") not in ("fixed", "unique", "maxprec", "maxprec_equal"):
        raise ValueError('floatmode option must be one of "fixed", "unique", "maxprec", "maxprec_equal"')
    if given.get("sign", "-") not in ("-", "+", " "):
        raise ValueError("sign option must be one of ' ', '+', or '-'")
    if given.get("legacy", False) not in (False, *_PLAIN_SCALARS):
        raise NotImplementedError(f"pyp's NumPy prints with legacy='1.21' or '1.25', but not {given['legacy']!r}")
    threshold = given.get("threshold", 0)
    if not isinstance(threshold, (int, float, np.number)):
        raise TypeError("threshold must be numeric")
    if threshold != threshold:
        raise ValueError("threshold must be non-NAN, try sys.maxsize for untruncated representation")
    if "precision" in given:
        if not isinstance(given["precision"], (int, np.integer)):
            raise TypeError("precision must be an integer")
        given["precision"] = int(given["precision"])
    if "suppress" in given:
        given["suppress"] = bool(given["suppress"])
    return current.get() | given
