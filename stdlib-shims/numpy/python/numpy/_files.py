"""Arrays as bare bytes or delimited text: `tofile`, `fromfile`, `fromstring`, `savetxt` and `dump`."""

import io
import os
from operator import index

import numpy as np
from numpy import _streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def savetxt(
    fname: Any,
    X: Any,
    fmt: Any = "%.18e",
    delimiter: str = " ",
    newline: str = "\n",
    header: str = "",
    footer: str = "",
    comments: str = "# ",
    encoding: str | None = None,
) -> None:
    """Writes a line for each row. The file is opened only once all of the text is ready."""
    if not _streams.is_path(fname) and not hasattr(fname, "write"):
        raise ValueError("fname must be a string or file handle")
    table = np.asarray(X)
    if table.ndim not in (1, 2):
        raise ValueError(f"Expected 1D or 2D array, got {table.ndim}D array instead")
    if table.ndim == 1:
        table = table[:, None]
    rows = _format_rows(table, _row_format(table, _decoded(fmt), _decoded(delimiter)))
    above, below = ([comments + note.replace("\n", "\n" + comments)] if note else [] for note in (header, footer))
    text = newline.join([*above, *rows, *below, ""])

    if _streams.is_path(fname):
        encoded = io.TextIOWrapper(io.BytesIO(), encoding)
        encoded.write(text)
        data = encoded.detach().getvalue()
        with _streams.by_extension(fname, "wb") as file:
            file.write(data)
        return
    try:
        fname.write(text)
    except TypeError:
        fname.write(text.encode(encoding or "latin1"))


def _decoded(text: Any) -> Any:
    return text.decode("latin1") if isinstance(text, bytes) else text


def _row_format(table: Any, fmt: Any, delimiter: str) -> str:
    columns, is_complex = table.shape[1], table.dtype.kind == "c"
    if isinstance(fmt, (list, tuple)):
        if len(fmt) != columns:
            raise AttributeError(f"fmt has wrong shape.  {fmt}")
        return delimiter.join(fmt)
    if not isinstance(fmt, str):
        raise ValueError(f"invalid fmt: {fmt!r}")
    if fmt.count("%") == 1:
        return delimiter.join([f" ({fmt}+{fmt}j)" if is_complex else fmt] * columns)
    if fmt.count("%") != columns * (1 + is_complex):
        raise ValueError(f"fmt has wrong number of % formats:  {fmt}")
    return fmt


def _format_rows(table: Any, pattern: str) -> list[str]:
    parts = table
    if table.dtype.kind == "c":
        parts = np.ascontiguousarray(table).view(table.real.dtype)
    # Python's own numbers are quicker, but `%s` and `%r` tell them from NumPy's.
    rows = parts if any(letter in pattern for letter in "sra") else parts.tolist()
    try:
        texts = list(map(pattern.__mod__, map(tuple, rows)))
    except TypeError as error:
        if parts is not table:
            raise
        raise TypeError(f"Mismatch between array dtype ('{table.dtype}') and format specifier ('{pattern}')") from error
    return texts if parts is table else [text.replace("+-", "-") for text in texts]


def tofile(a: Any, /, file: Any, sep: str = "", format: str = "") -> None:
    """The method `ndarray.tofile`: the elements in C order, as bytes, or as text if there is a separator."""
    if sep:
        data = sep.join([format % (x,) if format else str(x) for x in a.ravel().tolist()]).encode("ascii")
    else:
        data = a.tobytes()
    with _streams.binary(file, "wb") as opened:
        _below_text(opened).write(data)
        opened.flush()


def _below_text(file: Any) -> Any:
    """The bytes under a text file, at the text file's position."""
    if not isinstance(file, io.TextIOWrapper):
        return file
    file.flush()
    if file.readable() and file.seekable():
        file.seek(file.tell())
    return file.buffer


def dump(a: Any, /, file: Any) -> None:
    """The method `ndarray.dump`: a pickle of the array."""
    import pickle

    data = pickle.dumps(a, protocol=2)
    with _streams.binary(file, "wb") as opened:
        opened.write(data)


def fromfile(file: Any, dtype: Any = None, count: int = -1, sep: str = "", offset: int = 0, *, like: Any = None) -> Any:
    """Reads what `ndarray.tofile` wrote: at most `count` elements, if that is not negative."""
    _streams.refuse_like(like)
    dtype, count = np.dtype(dtype), index(count)
    if sep and offset:
        raise TypeError("'offset' argument only permitted for binary files")
    with _streams.binary(file, "rb") as opened:
        stream = _below_text(opened)
        if offset:
            stream.seek(offset, os.SEEK_CUR)
        if not sep:
            return from_pieces(_streams.pieces(stream, count * dtype.itemsize if count >= 0 else None), dtype)
        numbers, rest = _parse(stream.read().decode("latin1"), dtype, count, sep)
        if rest:
            stream.seek(-len(rest), os.SEEK_CUR)
        return numbers


def from_pieces(pieces: list[bytes], dtype: Any) -> Any:
    """A new array of the whole elements in what `_streams.pieces` read."""
    size = dtype.itemsize
    parts = [np.frombuffer(piece, dtype, len(piece) // size) for piece in pieces if len(piece) >= size]
    return np.concatenate(parts) if parts else np.empty(0, dtype)


def fromstring(string: Any, dtype: Any = float, count: int = -1, *, sep: str = "", like: Any = None) -> Any:
    """Reads numbers between separators. A space in `sep` matches any run of white space."""
    _streams.refuse_like(like)
    if not sep:
        raise ValueError("The binary mode of fromstring is removed, use frombuffer instead")
    text = string if isinstance(string, str) else str(string, "latin1")
    numbers = _parse(text, np.dtype(dtype), index(count), sep)[0]
    if len(numbers) < count:
        raise ValueError("string is smaller than requested size")
    return numbers


def _parse(text: str, dtype: Any, count: int, sep: str) -> tuple[Any, str]:
    """The numbers, and the text after the first `count` of them."""
    fields = text.split(sep.strip() or None, count)
    rest = fields.pop() if 0 <= count < len(fields) else ""
    if fields and not fields[-1].strip():
        fields.pop()
    number: Any = {"i": int, "u": int, "c": complex}.get(dtype.kind, float)
    try:
        if "_" in text[: len(text) - len(rest)]:
            raise ValueError
        values = list(map(number, fields))
    except ValueError:
        raise ValueError("string or file could not be read to its end due to unmatched data") from None
    if number is int:
        return np.array([x & (2**64 - 1) for x in values], np.uint64).astype(dtype), rest
    return np.array(values, dtype), rest
