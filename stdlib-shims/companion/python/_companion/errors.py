"""Exceptions cross as real ones, since `except` accepts no proxy. A class that only one side has gets a mirror."""

from __future__ import annotations

import builtins
from typing import Any

# What the built-in exceptions keep outside `args`.
DETAILS = {
    OSError: ("filename", "filename2"),
    ImportError: ("name", "path"),
    AttributeError: ("name",),
}


def builtin(name: str) -> Any:
    return getattr(builtins, name, Exception)


def mirror(name: str, module: str, bases: tuple[type, ...]) -> type:
    def text(self: Any) -> Any:
        return vars(self)["_companion_text"] if "_companion_text" in vars(self) else BaseException.__str__(self)

    def attribute(self: Any, name: str) -> Any:
        if name.startswith("__") or "_companion_origin" not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self._companion_origin, name)

    return type(name, tuple(dict.fromkeys(bases)), {"__module__": module, "__str__": text, "__getattr__": attribute})


def describe(error: BaseException) -> tuple[str, dict[str, str]]:
    try:
        text = str(error)
    except Exception:
        text = "<exception str() failed>"
    names = [name for kind, names in DETAILS.items() if isinstance(error, kind) for name in names]
    return text, {name: str(getattr(error, name)) for name in names if getattr(error, name, None) is not None}


def rebuild(kind: Any, args: tuple[Any, ...], origin: Any, text: str, details: dict[str, str]) -> Any:
    try:
        error = kind(*args)
    except Exception:
        error = kind.__new__(kind)
        error.args = args
    for name, value in details.items():
        setattr(error, name, value)
    # If it goes back, as through a callback's caller, it is the original again.
    vars(error).update(_companion_origin=origin, _companion_text=text)
    return error
