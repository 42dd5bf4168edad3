"""The script's view of a module that was imported in the companion."""

import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from _companion import REFUSAL, client, is_installed, is_loading_installed
from _companion.launch import Unavailable

_stand_ins: dict[str, RemoteModule] = {}
# Functions and classes are fetched once, which halves the cost of `plt.plot(...)`.
_callables: dict[tuple[str, str], Any] = {}
os.register_at_fork(after_in_child=_callables.clear)


class RemoteModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        module = self.__name__
        if is_loading_installed(sys._getframe(1)):
            # A package that builds on this one, as seaborn does on matplotlib, belongs over there with it.
            raise ImportError(f"'{module}' {REFUSAL}", name=module)
        value = _callables.get((module, name))
        if value is None:
            value = client.connect().call("member", (module, name))
            if callable(value):
                _callables[module, name] = value
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        if type(value) is RemoteModule and value.__name__ == f"{self.__name__}.{name}":
            return
        _callables.pop((self.__name__, name), None)
        client.connect().call("function", ("builtins", "setattr", self, name, value))

    def __delattr__(self, name: str) -> None:
        _callables.pop((self.__name__, name), None)
        client.connect().call("function", ("builtins", "delattr", self, name))

    def __dir__(self) -> Any:
        return client.connect().call("function", ("builtins", "dir", self))


def stand_in(name: str) -> RemoteModule:
    if name not in _stand_ins:
        module = _stand_ins[name] = RemoteModule(name)
        # With an empty path no submodule is found here, so each is asked for there.
        vars(module).update(__path__=[], __spec__=ModuleSpec(name, None, origin="CPython"), __package__=name)
    return _stand_ins[name]


def load(name: str) -> Any:
    """Imports it over there, with the script's own folders and variables."""
    peer = client.connect()
    library = vars(sys)["_stdlib_dir"]
    folders = [folder for folder in sys.path if type(folder) is str and folder != library and not is_installed(folder)]
    peer.call("prepare_import", (folders, dict(os.environ)))
    file, text, names = peer.call("import_module", (name,))
    module = sys.modules[name] = stand_in(name)
    vars(module).update(__file__=file, __doc__=text, __all__=names)
    parent, _, child = name.rpartition(".")
    if parent in sys.modules:
        setattr(sys.modules[parent], child, module)
    return module


def from_numpy(module: str, name: str) -> Any:
    """Real NumPy's attribute. If that cannot be had, the error says why."""
    absent = f"module {module!r} has no attribute {name!r} (pyp's built-in NumPy lacks it, and"
    try:
        return client.connect().call("member", (module, name))
    except Unavailable as error:
        raise AttributeError(f"{absent} {error})") from None
    except ImportError:
        raise AttributeError(f"{absent} real NumPy needs `{client.connect().python} -m pip install numpy`)") from None
