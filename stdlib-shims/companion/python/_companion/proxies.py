"""Stand-ins for objects that stay on the other side, and the counts that keep those alive."""

from __future__ import annotations

import io
import weakref
from collections import abc
from typing import Any

from _companion import operations

_ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and xor or".split()
_OTHERS = (
    "repr str format bytes dir bool hash eq ne lt le gt ge len getitem setitem delitem contains iter next reversed "
    "enter exit neg pos abs invert int float complex index round trunc floor ceil fspath instancecheck subclasscheck "
    "setattr delattr call array_ufunc"
).split()
SPECIAL = {f"__{name}__" for name in _OTHERS + [side + name for name in _ARITHMETIC for side in ("", "r", "i")]}
INTERFACES: list[Any] = [abc.Mapping, abc.MutableMapping, abc.Sequence, abc.MutableSequence, abc.Set]
INTERFACES += [io.IOBase, io.RawIOBase, io.BufferedIOBase, io.TextIOBase]
# Addresses and descriptors mean nothing in another process.
WITHHELD = {"__array_interface__", "__array_struct__", "__array_function__", "__array_wrap__", "ctypes", "fileno"}


class Proxy:
    """Each class of the other side's gets a subclass with the same special methods, so `callable` and the like hold."""

    __slots__ = ("_companion_handle", "_companion_hash", "__weakref__")
    _companion_peer: Any
    _companion_handle: int
    _companion_hash: int | None

    def __getattr__(self, name: str) -> Any:
        if name in WITHHELD:
            raise AttributeError(f"'{name}' of a {type(self).__name__} cannot be used from another process")
        if name == "__signature__" and callable(self):
            inspect = operations.load("inspect")
            found = self._companion_peer.call("parameters", (self,))
            return inspect.Signature([inspect.Parameter(name, kind, **default) for name, kind, default in found])
        return self._companion_peer.call("get", (self, name))

    def __copy__(self) -> Any:
        return self._companion_peer.call("function", ("copy", "copy", self))

    def __deepcopy__(self, memo: Any) -> Any:
        return self._companion_peer.call("function", ("copy", "deepcopy", self))

    def __reduce_ex__(self, protocol: Any) -> Any:
        data = self._companion_peer.call("function", ("pickle", "dumps", self))
        return operations.load("_companion").unpickle, (data,)


class Held(weakref.ref[Proxy]):
    """It counts how often its handle arrived, since the handle may be on its way again when the proxy dies."""

    __slots__ = ("handle", "count")
    handle: int
    count: int


class Handles:
    def __init__(self, peer: Any) -> None:
        self.peer = peer
        self.lent: dict[int, list[Any]] = {}
        self.described: dict[int, type] = {}
        self.held: dict[int, Held] = {}
        self.dead: list[Held] = []
        self.classes: dict[int, type[Proxy]] = {}

    def lend(self, value: Any, is_key: bool) -> tuple[Any, ...]:
        self.lent.setdefault(id(value), [value, 0])[1] += 1
        kind = type(value)
        description = None if id(kind) in self.described else _describe(kind)
        self.described[id(kind)] = kind
        # A dict is built while its message is read, when nothing can be asked.
        hashed = hash(value) if is_key and kind.__hash__ is not None else None
        return "proxy", id(value), id(kind), description, hashed

    def hold(self, handle: int, kind: int, description: Any, hashed: int | None) -> Proxy:
        if description is not None:
            self.classes[kind] = _make_class(self.peer, *description)
        held = self.held.get(handle)
        proxy = None if held is None else held()
        if held is None or proxy is None:
            proxy = object.__new__(self.classes[kind])
            object.__setattr__(proxy, "_companion_handle", handle)
            object.__setattr__(proxy, "_companion_hash", None)
            held = self.held[handle] = Held(proxy, self.dead.append)
            held.handle, held.count = handle, 0
        if hashed is not None:
            object.__setattr__(proxy, "_companion_hash", hashed)
        held.count += 1
        return proxy

    def collect(self) -> list[tuple[int, int]]:
        released = []
        while self.dead:
            held = self.dead.pop()
            if self.held.get(held.handle) is held:
                del self.held[held.handle]
            released.append((held.handle, held.count))
        return released

    def release(self, released: list[tuple[int, int]]) -> list[Any]:
        """Gives the objects, so that their finalisers can run when the message has been read."""
        freed = []
        for handle, count in released:
            self.lent[handle][1] -= count
            if not self.lent[handle][1]:
                freed.append(self.lent.pop(handle))
        return freed


def _describe(kind: type) -> tuple[Any, ...]:
    found = {name: value for base in reversed(kind.__mro__) for name, value in vars(base).items()}
    methods = {name: found[name] is not None for name in SPECIAL if name in found}
    # These need no crossing.
    for name in ("__eq__", "__ne__", "__hash__"):
        if found[name] is vars(object)[name]:
            del methods[name]
    is_array = "__array__" in found or "__array_interface__" in found or kind.__name__ in ("memoryview", "array")
    interfaces = [at for at, interface in enumerate(INTERFACES) if issubclass(kind, interface)]
    dataclasses = operations.load("dataclasses") if "__dataclass_fields__" in found else None
    fields = dataclasses and [field.name for field in dataclasses.fields(kind)]
    traits = is_array, issubclass(kind, type), issubclass(kind, dict), fields
    return kind.__name__, str(kind.__module__), methods, interfaces, traits


def _make_class(
    peer: Any, name: str, module: str, methods: dict[str, bool], interfaces: list[int], traits: tuple[Any, ...]
) -> type[Proxy]:
    is_array, is_class, is_dict, fields = traits
    body: dict[str, Any] = {"__hash__": object.__hash__, "__slots__": (), "__module__": module, "_companion_peer": peer}
    body["__doc__"] = property(lambda self: peer.call("get", (self, "__doc__")))
    for method, works in methods.items():
        body[method] = (_OWN_METHODS.get(method) or _forward(peer, method)) if works else None
    if is_array:
        body["__array__"] = _array
    if name == "memoryview" and peer.copies_buffers:
        body["__buffer__"] = _buffer
    # pandas tells records from other objects by these.
    if fields is not None:
        body["__dataclass_fields__"] = operations.load("dataclasses").make_dataclass(name, fields).__dataclass_fields__
    if is_dict and not peer.copies_records:
        body["__class__"] = dict
    if is_class:
        body["__mro_entries__"] = _refuse_subclass
        body["__getitem__"] = lambda self, key: peer.call("function", ("operator", "getitem", self, key))
    # The built-in NumPy looks for this in the arguments of its functions.
    body["_companion_numpy"] = staticmethod(
        lambda name: (
            lambda *args, **kwargs: peer.call(
                "function", ("numpy.linalg" if name == "norm" else "numpy", name, *args), kwargs
            )
        )
    )
    kind = type(name, (Proxy,), body)
    for at in interfaces:
        INTERFACES[at].register(kind)
    return kind


def _forward(peer: Any, name: str) -> Any:
    def method(self: Proxy, /, *args: Any, **kwargs: Any) -> Any:
        return peer.call("special", (self, name, *args), kwargs)

    return method


def _call(self: Proxy, /, *args: Any, **kwargs: Any) -> Any:
    return self._companion_peer.call("call", (self, *args), kwargs)


def _hash(self: Proxy) -> Any:
    if self._companion_hash is None:
        object.__setattr__(self, "_companion_hash", self._companion_peer.call("special", (self, "__hash__")))
    return self._companion_hash


def _ufunc(self: Proxy, ufunc: Any, method: str, /, *args: Any, **kwargs: Any) -> Any:
    peer = self._companion_peer
    return peer.call("call", (ufunc if method == "__call__" else peer.call("get", (ufunc, method)), *args), kwargs)


def _array(self: Proxy, dtype: Any = None, copy: bool | None = None) -> Any:
    array = self._companion_peer.call("array", (self, dtype))
    return array.copy() if copy else array


def _buffer(self: Any, flags: int) -> memoryview:
    """A read-only copy, so that a write fails and is not lost."""
    data = memoryview(self.tobytes())
    return data.cast(self.format, self.shape) if data else data


def _refuse_subclass(self: Proxy, bases: Any) -> Any:
    raise TypeError(f"cannot derive a class from {self.__name__}, which lives in another process")


_OWN_METHODS: dict[str, Any] = {"__call__": _call, "__hash__": _hash, "__array_ufunc__": _ufunc}
