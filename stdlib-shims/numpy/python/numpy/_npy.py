"""NumPy's own file formats. An `.npy` file is a header and one array's bytes; an `.npz` file is a zip of them."""

import os
from _collections_abc import Mapping
from math import prod

import numpy as np
from numpy import _streams
from numpy._files import from_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAGIC = b"\x93NUMPY"
_ZIP_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")
# By version: the size of the header's length field, and the header's encoding.
_VERSIONS = {(1, 0): (2, "latin1"), (2, 0): (4, "latin1"), (3, 0): (4, "utf8")}
_ALIGNMENT = 64
# The header leaves room for the outermost axis to grow to this many digits.
_GROWTH_DIGITS = 21
_NATIVE, _FOREIGN = "<>" if np.little_endian else "><"


def save(file: Any, arr: Any, allow_pickle: bool = True) -> None:
    """Writes one array. A path gets the ending `.npy` if it lacks it."""
    # Before the file is opened, so that bad data leaves an older file as it was.
    header, data = _encode(arr)
    with _streams.binary(_with_ending(file, ".npy"), "wb") as opened:
        opened.write(header)
        opened.write(data)


def savez(file: Any, *args: Any, allow_pickle: bool = True, **kwds: Any) -> None:
    """Writes several arrays. Those without a keyword are named `arr_0`, `arr_1` and so on."""
    _save_archive(file, args, kwds, compress=False)


def savez_compressed(file: Any, *args: Any, allow_pickle: bool = True, **kwds: Any) -> None:
    """`savez`, with compression."""
    _save_archive(file, args, kwds, compress=True)


def _save_archive(file: Any, unnamed: tuple[Any, ...], named: dict[str, Any], compress: bool) -> None:
    import zipfile

    for i, value in enumerate(unnamed):
        if f"arr_{i}" in named:
            raise ValueError(f"Cannot use un-named variables and keyword arr_{i}")
        named[f"arr_{i}"] = value
    arrays = {name: np.asarray(value) for name, value in named.items()}
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(_with_ending(file, ".npz"), "w", method) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                save(member, array)


def _with_ending(file: Any, ending: str) -> Any:
    if hasattr(file, "write"):
        return file
    return os.fspath(file).removesuffix(ending) + ending


def _encode(value: Any) -> tuple[bytes, bytes]:
    a = np.asarray(value)
    fortran = a.flags.f_contiguous and not a.flags.c_contiguous
    text = f"{{'descr': {a.dtype.str!r}, 'fortran_order': {fortran}, 'shape': {a.shape}, }}"
    if a.ndim:
        text += " " * (_GROWTH_DIGITS - len(str(a.shape[-1 if fortran else 0])))
    start = _MAGIC + b"\x01\x00"
    text += " " * (_ALIGNMENT - (len(start) + 2 + len(text) + 1) % _ALIGNMENT) + "\n"
    return start + len(text).to_bytes(2, "little") + text.encode(), (a.T if fortran else a).tobytes()


def load(
    file: Any,
    mmap_mode: str | None = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: str = "ASCII",
    *,
    max_header_size: int = 10000,
) -> Any:
    """Reads the array of an `.npy` file, or opens an `.npz` file as a mapping of arrays."""
    if encoding not in ("ASCII", "latin1", "bytes"):
        raise ValueError("encoding must be 'ASCII', 'latin1', or 'bytes'")
    with _streams.binary(file, "rb") as opened:
        start = _read(opened, len(_MAGIC))
        if not start:
            raise EOFError("No data left in file")
        if start == _MAGIC:
            if mmap_mode:
                return _map(file, opened, mmap_mode, max_header_size)
            return _read_array(opened, max_header_size)
        opened.seek(-len(start), os.SEEK_CUR)
        if start.startswith(_ZIP_MAGICS):
            return NpzFile(file, max_header_size)
        if not allow_pickle:
            raise ValueError(
                "This is not an .npy or .npz file. If it is a pickle that you trust, pass allow_pickle=True."
            )
        import pickle

        try:
            return pickle.load(opened, encoding=encoding, fix_imports=fix_imports)
        except Exception as error:
            raise pickle.UnpicklingError(f"Failed to interpret file {file!r} as a pickle") from error


def _read(file: Any, size: int) -> bytes:
    return b"".join(_streams.pieces(file, size))


def _read_exactly(file: Any, size: int, what: str) -> bytes:
    data = _read(file, size)
    if len(data) < size:
        raise ValueError(f"EOF: reading {what}, expected {size} bytes got {len(data)}")
    return data


def _read_array(file: Any, header_limit: int) -> Any:
    """Reads what follows the magic string."""
    shape, dtype, order, swapped = _read_header(file, header_limit)
    size = prod(shape) * dtype.itemsize
    # Only a plain file knows its length. Any other is read as far as it goes.
    if (raw := getattr(file, "raw", None)) is not None and hasattr(raw, "closefd") and file.seekable():
        _check_length(shape, dtype, _left_in(file))
    pieces = _streams.pieces(file, size)
    _check_length(shape, dtype, sum(map(len, pieces)))
    flat = from_pieces(pieces, dtype)
    return (flat.byteswap() if swapped else flat).reshape(shape, order=order)


def _left_in(file: Any) -> int:
    return int(os.fstat(file.fileno()).st_size - file.tell())


def _check_length(shape: tuple[int, ...], dtype: Any, available: int) -> None:
    if available < prod(shape) * dtype.itemsize:
        raise ValueError(
            f"The file is cut short or corrupt: its header promises {dtype} of shape {shape}, which is"
            f" {prod(shape) * dtype.itemsize} bytes, but only {available} follow."
        )


def _map(path: Any, file: Any, mode: str, header_limit: int) -> Any:
    """A plain array on the file's own pages."""
    import mmap

    access = {"r": mmap.ACCESS_READ, "r+": mmap.ACCESS_WRITE, "c": mmap.ACCESS_COPY}.get(mode)
    if access is None:
        raise ValueError(f"mmap_mode must be 'r', 'r+' or 'c', not {mode!r}")
    if path is file:
        raise ValueError("mmap_mode needs a path, not an open file")
    shape, dtype, order, swapped = _read_header(file, header_limit)
    if swapped:
        raise NotImplementedError("pyp's NumPy does not support mmap_mode for a file in the other byte order")
    _check_length(shape, dtype, _left_in(file))
    with open(path, "r+b" if mode == "r+" else "rb") as mapped:
        pages = mmap.mmap(mapped.fileno(), 0, access=access)
    return np.frombuffer(pages, dtype, prod(shape), file.tell()).reshape(shape, order=order)


def _read_header(file: Any, limit: int) -> tuple[tuple[int, ...], Any, str, bool]:
    """The shape, the dtype, the order, and whether the bytes must be swapped."""
    import ast

    major, minor = _read_exactly(file, 2, "magic string")
    if (major, minor) not in _VERSIONS:
        raise ValueError(f"we only support format version (1,0), (2,0), and (3,0), not {(major, minor)}")
    width, encoding = _VERSIONS[major, minor]
    length = int.from_bytes(_read_exactly(file, width, "array header length"), "little")
    if length > limit:
        raise ValueError(f"The header claims {length} bytes, so it is probably corrupt. If not, raise max_header_size.")
    text = _read_exactly(file, length, "array header").decode(encoding)
    try:
        # Python 2 wrote long integers with an L. Deep brackets would exhaust the parser.
        if sum(map(text.count, "([{-+~")) > 100:
            raise ValueError
        header = ast.literal_eval(text.replace("L,", ",").replace("L)", ")"))
    except SyntaxError, ValueError, TypeError, RecursionError:
        raise ValueError(f"Cannot parse header: {text[:200]!r}") from None

    if not isinstance(header, dict):
        raise ValueError(f"Header is not a dictionary: {header!r}")
    if header.keys() != {"descr", "fortran_order", "shape"}:
        raise ValueError(f"Header does not contain the correct keys: {sorted(header, key=str)}")
    descr, fortran, shape = header["descr"], header["fortran_order"], header["shape"]
    if not isinstance(shape, tuple) or len(shape) > 64 or not all(type(n) is int and n >= 0 for n in shape):
        raise ValueError(f"shape is not valid: {shape!r}")
    if not isinstance(fortran, bool):
        raise ValueError(f"fortran_order is not a valid bool: {fortran!r}")
    swapped = isinstance(descr, str) and descr.startswith(_FOREIGN)
    try:
        dtype = np.dtype(_NATIVE + descr[1:] if swapped else descr) if isinstance(descr, str) else None
    except TypeError, NotImplementedError:
        dtype = None
    if dtype is None or dtype.kind not in "biufc":
        raise ValueError(f"The file's dtype is {descr!r}, but pyp's NumPy has only booleans and numbers.")
    return shape, dtype, "F" if fortran else "C", swapped


class NpzFile(Mapping):  # type: ignore[type-arg]
    """The arrays of an `.npz` file, each read when it is asked for. `f` has them as attributes."""

    def __init__(self, file: Any, header_limit: int) -> None:
        import zipfile

        self.zip = zipfile.ZipFile(file)
        self._members = {name.removesuffix(".npy"): name for name in self.zip.namelist()}
        self._header_limit = header_limit
        self.files = list(self._members)

    @property
    def f(self) -> Any:
        return _Attributes(self)

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise KeyError(f"{key} is not a file in the archive")
        with self.zip.open(self._members.get(key, key)) as member:
            start = member.read(len(_MAGIC))
            return _read_array(member, self._header_limit) if start == _MAGIC else start + member.read()

    def __contains__(self, key: object) -> bool:
        return key in self._members or key in self._members.values()

    def __iter__(self) -> Any:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def close(self) -> None:
        self.zip.close()

    def __enter__(self) -> NpzFile:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        keys = ", ".join(self.files[:5]) + "..." * (len(self.files) > 5)
        return f"NpzFile {self.zip.filename or 'object'!r} with keys: {keys}"


class _Attributes:
    def __init__(self, archive: NpzFile) -> None:
        self.__archive = archive

    def __getattr__(self, name: str) -> Any:
        if name not in self.__archive:
            raise AttributeError(name)
        return self.__archive[name]

    def __dir__(self) -> list[str]:
        return self.__archive.files
