"""What one side can ask of the other. Only these run a script's or library's code, and may be interrupted."""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any

from _companion import arrays


def is_interruptible(frame: FrameType | None) -> bool:
    while frame is not None and not is_own(frame):
        frame = frame.f_back
    return frame is not None and frame.f_globals is globals()


def is_own(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] == "_companion"


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


def get(target: Any, name: str) -> Any:
    return getattr(target, name)


def special(target: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """As the interpreter does, it looks in the class alone."""
    kind = type(target)
    method = next(vars(base)[name] for base in kind.__mro__ if name in vars(base))
    if hasattr(type(method), "__get__"):
        method = type(method).__get__(method, target, kind)
    return method(*args, **kwargs)


def function(module: str, name: str, /, *args: Any, **kwargs: Any) -> Any:
    return member(module, name)(*args, **kwargs)


def member(module: str, name: str) -> Any:
    return getattr(sys.modules.get(module) or load(module), name)


def load(name: str) -> Any:
    __import__(name)
    return sys.modules[name]


def import_module(name: str) -> tuple[Any, Any, list[str]]:
    """Its file, its docstring, and the names that `import *` takes."""
    module = load(name)
    names = getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"])
    return getattr(module, "__file__", None), module.__doc__, list(names)


def array(target: Any, dtype: Any) -> Any:
    result = arrays.numpy().asarray(target, dtype)
    if result.dtype.char not in arrays.NUMERIC:
        raise TypeError(f"pyp's NumPy has no arrays of {result.dtype}: use .tolist()")
    return result if result.dtype.isnative else result.astype(result.dtype.newbyteorder("="))


def parameters(target: Any) -> list[Any]:
    found = load("inspect").signature(target).parameters.values()
    return [(it.name, int(it.kind), {} if it.default is it.empty else {"default": it.default}) for it in found]


def random_state() -> Any:
    _, key, *rest = load("numpy.random").get_state()
    return key.tobytes(), *rest


def set_random_state(key: bytes, *rest: Any) -> None:
    load("numpy.random").set_state(("MT19937", arrays.numpy().frombuffer(key, "u4"), *rest))


def prepare_import(folders: list[str], environment: dict[str, str]) -> None:
    sys.path[:0] = [folder for folder in folders if folder not in sys.path]
    load("os").environ.update(environment)
