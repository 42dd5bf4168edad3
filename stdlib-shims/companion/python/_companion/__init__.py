"""Serves, from a CPython process, the imports that fail in pyp for want of a C extension.

This file decides which those are. It loads at any failed import, so it imports next to nothing.
"""

import _imp
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

# An embedded runtime has no settings unless it opts in.
IS_ALLOWED = hasattr(_imp, "_companion")
_, NAMED_PYTHON, VIRTUAL_ENV, EXPLAINS, SOURCES = getattr(_imp, "_companion", (None, None, None, False, []))

REFUSAL = "is a C extension"
# What to install for each. Only these are worth starting a CPython that the user has not chosen.
WELL_KNOWN = {name: name for name in "matplotlib scipy pandas seaborn h5py numpy".split()}
WELL_KNOWN |= {"pylab": "matplotlib", "mpl_toolkits": "matplotlib", "PIL": "pillow", "sklearn": "scikit-learn"}
# They work on the interpreter that imports them. Scripts have a fall-back for their absence, but none for a proxy.
NEVER_SERVED = ("numba", "greenlet", "uvloop", "pyximport", "mpi4py")


def rescue(name: str, error: Exception) -> Any:
    """The module from the companion, or `None` to let pyp's error stand."""
    package, parent = name.partition(".")[0], sys.modules.get(name.rpartition(".")[0])
    if package in sys.stdlib_module_names or package in NEVER_SERVED:
        return None
    importer = _importer(sys._getframe(1))
    # The standard library asks for accelerators of its own, which the VM's list of names may lack.
    asker = str(importer.f_globals.get("__name__")).partition(".")[0]
    if name.startswith("_") and (asker in sys.stdlib_module_names or asker == "compression"):
        return None
    is_absent = isinstance(error, ModuleNotFoundError) and error.name == name
    is_below_remote = type(parent).__name__ == "RemoteModule"
    # An installed module may have a fall-back. If it has none, its own import fails and comes here.
    if _is_within_installed(importer):
        if is_absent and is_below_remote:
            raise ImportError(f"'{name}' {REFUSAL}", name=name)
        return None
    if is_absent:
        is_numpy = package == "numpy" and "._" not in name
        is_unseen = name == package and (name in WELL_KNOWN or bool(NAMED_PYTHON))
        if not (is_below_remote or is_numpy or is_unseen):
            return None
    elif not _needs_extension(name, error, importer):
        return None
    return _serve(name, error, is_absent)


def refuse_if_installed(name: str) -> None:
    """Raises what importing a package that cannot do without its extensions would come to."""
    spec = sys.modules["_frozen_importlib_external"].PathFinder.find_spec(name)
    if spec is not None and is_installed(spec.origin or "") and _holds_extension(name):
        raise ImportError(f"'{name}' {REFUSAL}, and pyp can import only Python modules", name=name)


def unpickle(data: bytes) -> Any:
    from _companion import client

    return client.connect().call("function", ("pickle", "loads", data))


def is_installed(path: str) -> bool:
    return "/site-packages" in path or "/dist-packages" in path


def is_loading_installed(frame: FrameType) -> bool:
    """Whether the frame is of an installed module that is still being imported."""
    is_loading = getattr(frame.f_globals.get("__spec__"), "_initializing", False)
    return is_loading and is_installed(frame.f_code.co_filename)


def _importer(frame: FrameType) -> FrameType:
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith(("importlib", "_frozen_importlib")):
        frame = frame.f_back
    return frame


def _is_within_installed(frame: FrameType | None) -> bool:
    while frame is not None and not is_loading_installed(frame):
        frame = frame.f_back
    return frame is not None


def _needs_extension(name: str, error: BaseException, importer: FrameType) -> bool:
    if isinstance(error, ImportError) and error.name == name and REFUSAL in str(error):
        # A package that asks for its own extension late has a fall-back, or it would have asked at once.
        return str(importer.f_globals.get("__name__")).partition(".")[0] != name.partition(".")[0]
    # The script's own modules always run here.
    frames, trace = [], error.__traceback__
    while trace is not None:
        frames.append(trace.tb_frame)
        trace = trace.tb_next
    if not any(frame.f_globals.get("__name__") == name and is_installed(frame.f_code.co_filename) for frame in frames):
        return False
    cause: BaseException | None = error
    while cause is not None:
        if REFUSAL in str(cause) or "numpy" in str(cause).lower() or _lacks_known_package(cause):
            return True
        cause = cause.__cause__ or cause.__context__
    return _holds_extension(name.partition(".")[0])


def _lacks_known_package(error: BaseException) -> bool:
    return isinstance(error, ModuleNotFoundError) and error.name in WELL_KNOWN


def _holds_extension(package: str) -> bool:
    import os

    folders = (os.path.join(folder, package) for folder in sys.path if is_installed(str(folder)))
    return any(file.endswith(".so") for folder in folders for _, _, files in os.walk(folder) for file in files)


def _serve(name: str, error: Exception, is_absent: bool) -> Any:
    from _companion import client, launch, modules

    # What the failed import left would hide the companion's modules.
    for leftover in [other for other in sys.modules if other.startswith(name + ".")]:
        del sys.modules[leftover]
    wanted = WELL_KNOWN.get(name)
    try:
        return modules.load(name)
    except launch.Unavailable as absence:
        advice = f"pyp imports it in CPython, but {absence}" + (f" Then: pip install {wanted}" if wanted else "")
    except ModuleNotFoundError as failure:
        if failure.name not in (name, name.partition(".")[0]):
            raise
        if "." in failure.name:
            return None
        # A module's name is not always its package's, so none is guessed.
        wanted = WELL_KNOWN.get(failure.name)
        advice = f"Install it with: {client.connect().python} -m pip install {wanted or 'ITS_PACKAGE'}"
    except ImportError as failure:
        if is_absent:
            raise
        advice = f"CPython cannot import it either: {failure}"
    if isinstance(error, ImportError) and (wanted or not is_absent):
        error.msg = f"{error.msg}. {advice}"
        error.args = (error.msg,)
    else:
        error.add_note(advice)
    return None
