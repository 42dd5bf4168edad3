"""Turns objects into what `marshal` can carry, and back.

An atom is itself. Anything else is a tuple of a tag and its parts, and `Values.from_TAG` rebuilds it. Both sides go
through a message in the same order, so a node may refer to anything that came before it.
"""

from __future__ import annotations

import sys
from collections import namedtuple
from types import ModuleType, TracebackType
from typing import Any

from _companion import arrays, errors, operations
from _companion.proxies import Handles, Proxy
from _companion.twins import CONTAINERS, Twins, contents, refill

ATOMS = frozenset(map(type, (None, True, 0, 0.0, 0j, "", b"", ...)))
MUTABLE = frozenset(CONTAINERS.values())
VIEWS = {type({}.keys()): "keys", type({}.values()): "values", type({}.items()): "items"}
PLAIN_VALUES: list[tuple[type, Any]] = [
    (str, lambda it: "".join([it, ""])),
    (int, int.__index__),
    (float, float.__float__),
]
# Their functions and classes cross by name, so `from pylab import *` gives the `zeros` that pyp can compile.
COMMON = "builtins math numpy numpy.random numpy.linalg numpy.fft numpy.exceptions datetime decimal fractions".split()
# Immutable classes that are rebuilt from the arguments that pickle would use.
REBUILT = {
    "datetime": ("date", "time", "datetime", "timedelta", "timezone"),
    "decimal": ("Decimal",),
    "fractions": ("Fraction",),
    "pathlib": ("PosixPath", "PurePosixPath"),
}


class Values:
    def __init__(self, peer: Any, first_twin: int) -> None:
        self.peer = peer
        self.handles = Handles(peer)
        self.twins = Twins(first_twin)
        self.buffers: list[Any] = []
        self.shares_arrays = True
        self.in_keys = False
        # Local classes that stand for the other side's, by its handle, and the way back.
        self.mirrors: dict[int, Any] = {}
        self.origins: dict[int, Proxy] = {}
        self.own_names: dict[str, set[str]] = {}

    def encode_all(self, items: Any) -> Any:
        """A tuple of atoms, or else a list of nodes."""
        if ATOMS.issuperset(map(type, items)):
            return tuple(items)
        return [item if type(item) in ATOMS else self.encode(item) for item in items]

    def decode_all(self, nodes: Any) -> Any:
        if type(nodes) is tuple:
            return nodes
        return tuple([DECODERS[node[0]](self, *node[1:]) if type(node) is tuple else node for node in nodes])

    def decode(self, node: Any) -> Any:
        return DECODERS[node[0]](self, *node[1:]) if type(node) is tuple else node

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in ATOMS:
            return value
        if kind is tuple:
            return "tuple", self.encode_all(value)
        if issubclass(kind, Proxy) and value._companion_peer is self.peer:
            return "own", value._companion_handle
        if id(value) in self.twins.numbers:
            return "twin", self.twins.numbers[id(value)]
        if kind in MUTABLE:
            number = self.twins.add(value, False)
            extra = getattr(value, "default_factory", None) or getattr(value, "maxlen", None)
            return "container", number, kind.__name__, self.encode(extra), self.encode_contents(value, False)
        if self.shares_arrays and str(kind.__module__).startswith("numpy") and (node := self._encode_numpy(value)):
            return node
        return self._encode_standard(value, kind) or self._encode_object(value, kind)

    def encode_contents(self, value: Any, is_array: bool) -> Any:
        if is_array:
            return arrays.pack(value, self.buffers)
        items = contents(value)
        if type(items) is bytes:
            return items
        if type(value) is list or ATOMS.issuperset(map(type, items)):
            return self.encode_all(items)
        step = 2 if isinstance(value, dict) else 1 if isinstance(value, (set, frozenset)) else 0
        outer, nodes = self.in_keys, []
        for at, item in enumerate(items):
            self.in_keys = outer or (step > 0 and at % step == 0)
            nodes.append(self.encode(item))
        self.in_keys = outer
        return nodes

    def decode_contents(self, node: Any, is_array: bool) -> Any:
        if is_array:
            return arrays.unpack(node, self.peer.channel)
        return node if type(node) is bytes else self.decode_all(node)

    def _encode_numpy(self, value: Any) -> Any:
        numpy = arrays.numpy()
        if type(value) is numpy.ndarray and arrays.is_numeric(value.dtype):
            if not self.peer.copies_records and (place := self.twins.place_of(value)):
                return "part", *place
            number = self.twins.add(value, True) if value.flags.writeable else None
            return "array", number, arrays.pack(value, self.buffers)
        if isinstance(value, numpy.generic) and arrays.is_numeric(value.dtype):
            return "scalar", value.dtype.char, value.item()
        if isinstance(value, numpy.dtype) and arrays.is_numeric(value):
            return "built", "numpy", "dtype", (value.char,)
        return str(value) if isinstance(value, str) else None

    def _encode_standard(self, value: Any, kind: Any) -> Any:
        if kind is slice or kind is range:
            return "built", "builtins", kind.__name__, self.encode_all((value.start, value.stop, value.step))
        if kind is frozenset:
            return "frozenset", self.encode_contents(value, False)
        if kind in VIEWS:
            items = dict(enumerate(value)) if VIEWS[kind] == "values" else dict(value.mapping)
            return "view", VIEWS[kind], self.encode(items)
        if kind is memoryview and value.readonly and value.ndim == 1 and value.format == "B":
            return "built", "builtins", "memoryview", (value.tobytes(),)
        if value is NotImplemented or kind is TracebackType:
            return "constant", "NotImplemented" if value is NotImplemented else "None"
        module = str(kind.__module__).partition(".")[0]
        if kind.__name__ in REBUILT.get(module, ()):
            if type(getattr(value, "tzinfo", None)).__name__ in ("NoneType", "timezone"):
                return "built", module, kind.__name__, self.encode_all(value.__reduce_ex__(4)[1])
        elif kind.__name__ == "ZoneInfo" and module == "zoneinfo" and value.key:
            return "built", module, "ZoneInfo", (value.key,)
        return None

    def _encode_object(self, value: Any, kind: Any) -> Any:
        if issubclass(kind, BaseException):
            origin = vars(value).get("_companion_origin")
            if origin is not None:
                return self.encode(origin)
            parts = self.encode(kind), self.encode_all(value.args), self.handles.lend(value, False)
            return "error", *parts, *errors.describe(value)
        if issubclass(kind, ModuleType) and (node := self.peer.encode_module(value)):
            return node
        if id(value) in self.origins:
            return self.encode(self.origins[id(value)])
        # A library would not take a proxy for the number or the text that it is.
        if self.peer.copies_records and issubclass(kind, (str, int, float)):
            return next(plain(value) for base, plain in PLAIN_VALUES if issubclass(kind, base))
        if id(kind) in self.origins or (
            self.peer.copies_records and issubclass(kind, tuple) and hasattr(kind, "_fields")
        ):
            origin = self.encode(kind)
            return "record", origin, kind.__name__, tuple(kind._fields), self.encode_all(value)
        is_error_class = issubclass(kind, type) and issubclass(value, BaseException)
        if is_error_class and errors.builtin(value.__name__) is value:
            return "builtin_error", value.__name__
        node = self.handles.lend(value, self.in_keys)
        if is_error_class:
            bases = [base for base in value.__bases__ if issubclass(base, BaseException)]
            node = "error_class", node, value.__name__, value.__module__, self.encode_all(bases)
        if callable(value) and str(kind.__module__).startswith(("builtins", "numpy", "_cython", "abc")):
            name = getattr(value, "__name__", None)
            for module in COMMON:
                if module in sys.modules and type(name) is str and vars(sys.modules[module]).get(name) is value:
                    return "named", module, name, node
        return node

    def from_tuple(self, nodes: Any) -> Any:
        return self.decode_all(nodes)

    def from_frozenset(self, nodes: Any) -> Any:
        return frozenset(self.decode_all(nodes))

    def from_own(self, handle: int) -> Any:
        return self.handles.lent[handle][0]

    def from_proxy(self, *parts: Any) -> Any:
        return self.handles.hold(*parts)

    def from_twin(self, number: int) -> Any:
        return self.twins.by_number[number].value

    def from_container(self, number: int, kind: str, extra: Any, nodes: Any) -> Any:
        extra = self.decode(extra)
        value: Any = CONTAINERS[kind](*(() if extra is None else ((), extra) if kind == "deque" else (extra,)))
        self.twins.add(value, False, number)
        refill(value, self.decode_contents(nodes, False))
        return value

    def from_array(self, number: int | None, packed: Any) -> Any:
        array = arrays.unpack(packed, self.peer.channel)
        if number is None:
            array.flags.writeable = False
        else:
            self.twins.add(array, True, number)
        return array

    def from_part(self, number: int, *place: Any) -> Any:
        return arrays.part(self.twins.by_number[number].value, *place)

    def from_scalar(self, dtype: str, value: Any) -> Any:
        return arrays.numpy().dtype(dtype).type(value)

    def from_built(self, module: str, name: str, nodes: Any) -> Any:
        return getattr(sys.modules.get(module) or __import__(module), name)(*self.decode_all(nodes))

    def from_view(self, method: str, node: Any) -> Any:
        return getattr(self.decode(node), method)()

    def from_constant(self, name: str) -> Any:
        return NotImplemented if name == "NotImplemented" else None

    def from_module(self, name: str) -> Any:
        return self.peer.decode_module(name)

    def from_named(self, module: str, name: str, node: Any) -> Any:
        stand_in = self.decode(node)
        if module not in self.own_names:
            self.own_names[module] = set(dir(operations.load(module)))
        return operations.member(module, name) if name in self.own_names[module] else stand_in

    def from_builtin_error(self, name: str) -> Any:
        return errors.builtin(name)

    def from_error_class(self, node: Any, name: str, module: str, bases: Any) -> Any:
        origin, bases = self.decode(node), self.decode_all(bases)
        return self._mirror(origin, lambda: errors.mirror(name, module, bases))

    def from_error(self, kind: Any, args: Any, origin: Any, text: str, details: Any) -> Any:
        return errors.rebuild(self.decode(kind), self.decode_all(args), self.decode(origin), text, details)

    def from_record(self, origin: Any, name: str, fields: tuple[str, ...], nodes: Any) -> Any:
        kind = self.decode(origin)
        if issubclass(type(kind), Proxy):
            kind = self._mirror(kind, lambda: namedtuple(name, fields, rename=True))
        return tuple.__new__(kind, self.decode_all(nodes))

    def _mirror(self, origin: Proxy, make: Any) -> Any:
        if origin._companion_handle not in self.mirrors:
            made = self.mirrors[origin._companion_handle] = make()
            self.origins[id(made)] = origin
        return self.mirrors[origin._companion_handle]


DECODERS = {name[5:]: method for name, method in vars(Values).items() if name.startswith("from_")}
