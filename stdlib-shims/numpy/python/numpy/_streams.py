"""Opens the files that arrays are read from and written to."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".lzma": "lzma"}
_PIECE = 1 << 24


class Borrowed:
    """Stands for the caller's own file in a `with` statement, and leaves it open."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def __enter__(self) -> Any:
        return self._file

    def __exit__(self, *_: object) -> None:
        pass


def is_path(file: Any) -> bool:
    return isinstance(file, (str, os.PathLike))


def binary(file: Any, mode: str) -> Any:
    """For a `with` statement: a path, or a file that is open already."""
    return Borrowed(file) if hasattr(file, "read" if mode == "rb" else "write") else open(os.fspath(file), mode)


def by_extension(path: Any, mode: str, encoding: str | None = None) -> Any:
    """Opens a file through the compressor that its name calls for."""
    module = _COMPRESSORS.get(os.path.splitext(path)[1])
    return (__import__(module).open if module else open)(path, mode, encoding=encoding)


def lines(source: Any, encoding: str | None) -> Any:
    """For a `with` statement: an iterable of lines. A missing file may be there in compressed form."""
    if not is_path(source):
        return Borrowed(source)
    path = os.fspath(source)
    for candidate in [path, *(path + extension for extension in _COMPRESSORS)]:
        if os.path.exists(candidate):
            return by_extension(candidate, "rt", encoding)
    if path.startswith(("http://", "https://", "ftp://")):
        raise NotImplementedError(f"pyp's NumPy does not fetch URLs: pass urllib.request.urlopen({path!r}) instead")
    raise FileNotFoundError(f"{path} not found.")


def pieces(file: Any, size: int | None) -> list[bytes]:
    """The next `size` bytes, or all that are left if they are fewer. Memory is taken only as data arrives.

    Every piece but the last holds a whole number of elements of any dtype.
    """
    found = []
    while size is None or size > 0:
        wanted = _PIECE if size is None else min(size, _PIECE)
        piece = file.read(wanted)
        if isinstance(piece, str):
            raise TypeError("the file must be open in binary mode")
        while len(piece) < wanted and (more := file.read(wanted - len(piece))):
            piece += more
        found.append(piece)
        if len(piece) < wanted:
            break
        size = None if size is None else size - wanted
    return found


def refuse_like(like: Any) -> None:
    if like is not None:
        raise NotImplementedError("pyp's NumPy does not support the argument `like`")
