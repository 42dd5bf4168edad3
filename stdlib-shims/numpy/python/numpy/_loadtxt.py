"""`loadtxt`: a table of numbers from lines of text.

The VM is slow, so lines are taken a batch at a time, and each step maps a built-in over the whole batch. Loops in
Python are left for quotes, converters, and finding the field that an error is about.
"""

import warnings
from itertools import chain, islice, repeat
from operator import index, itemgetter

import numpy as np
from numpy import _streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_BATCH = 2048


def loadtxt(
    fname: Any,
    dtype: Any = float,
    comments: Any = "#",
    delimiter: Any = None,
    converters: Any = None,
    skiprows: int = 0,
    usecols: Any = None,
    unpack: bool = False,
    ndmin: int = 0,
    encoding: str | None = None,
    max_rows: int | None = None,
    *,
    quotechar: str | None = None,
    like: Any = None,
) -> Any:
    """Reads rows of equal length from a path, an open file or any iterable of lines."""
    _streams.refuse_like(like)
    check_ndmin(ndmin)
    columns = _Columns(np.dtype(dtype), usecols, converters, as_bytes=encoding == "bytes")
    syntax = _Syntax(delimiter, comments, quotechar)
    _check_count(skiprows)
    if max_rows is not None:
        _check_count(max_rows)
    encoding = None if encoding == "bytes" else encoding

    blocks, count = [], 0
    with _streams.lines(fname, encoding) as source:
        try:
            lines = iter(source)
        except TypeError:
            raise ValueError(
                f"fname must be a string, filehandle, list of strings,\nor generator. Got {type(fname)} instead."
            ) from None
        next(islice(lines, skiprows, skiprows), None)
        # No line after the last row is taken: the caller may go on reading the file.
        while batch := list(islice(lines, _BATCH if max_rows is None else min(_BATCH, max_rows - count))):
            if rows := list(filter(None, syntax.split(batch, lines, encoding or "latin1"))):
                blocks.append(columns.convert(rows, count))
                count += len(rows)

    if blocks:
        table = np.concatenate(blocks)
    else:
        warnings.warn(f'loadtxt: input contained no data: "{fname}"', UserWarning, stacklevel=2)
        table = np.empty((0, 1 if columns.chosen is None else len(columns.chosen)), columns.dtype)
    return shaped(table, ndmin, unpack)


def check_ndmin(ndmin: int) -> None:
    if ndmin not in (0, 1, 2):
        raise ValueError(f"Illegal value of ndmin keyword: {ndmin}")


def shaped(table: Any, ndmin: int, unpack: bool | None) -> Any:
    """Drops the axes of length 1, as far as `ndmin` allows."""
    if table.ndim > ndmin:
        table = table.squeeze()
    if table.ndim < ndmin:
        table = table.reshape((table.size, 1)[:ndmin])
    return table.T if unpack else table


def _check_count(count: Any) -> None:
    if not hasattr(count, "__index__"):
        raise TypeError("argument must be an integer")
    if count < 0:
        raise ValueError("argument must be nonnegative")


def as_text(text: Any, encoding: str = "latin1") -> Any:
    return text.decode(encoding) if isinstance(text, bytes) else text


class _Syntax:
    """Splits lines into fields."""

    def __init__(self, delimiter: Any, comments: Any, quote: str | None) -> None:
        self.delimiter, self.quote = as_text(delimiter), quote
        comments = () if comments is None else [comments] if isinstance(comments, (str, bytes)) else comments
        self.comments = list(map(as_text, comments))
        if "" in self.comments:
            raise ValueError("comments cannot be an empty string. Use comments=None to disable comments.")
        simple = len(self.comments) == 1 and len(self.comments[0]) == 1
        if len(self.comments) > 1 and self.delimiter in self.comments:
            raise TypeError(f"Comment characters '{tuple(self.comments)}' cannot include the delimiter '{delimiter}'")
        if self.comments and not simple and quote is not None:
            raise ValueError(
                "when multiple comments or a multi-character comment is given, quotes are not supported.  "
                "In this case quotechar must be set to None."
            )
        _check_controls(delimiter=self.delimiter, quotechar=quote, comment=self.comments[0] if simple else None)

    def split(self, lines: list[Any], following: Iterator[Any], encoding: str) -> list[list[str]]:
        """The fields of each row, and an empty list for a line without data. A quote may run into `following`."""
        if set(map(type, lines)) != {str}:
            lines = [_line(line, encoding) for line in lines]
        text = "".join(lines)
        if self.quote is not None and self.quote in text:
            pending = iter(lines)
            more = chain(pending, (_line(line, encoding) for line in following))
            return [self._split_quoted(line, more) for line in pending]
        for comment in self.comments:
            if comment in text:
                lines = list(map(itemgetter(0), map(str.partition, lines, repeat(comment))))
        lines = list(map(str.removesuffix, lines, repeat("\n")))
        if "\r" in text:
            lines = list(map(str.removesuffix, lines, repeat("\r")))
        _refuse_newlines("".join(lines))
        if self.delimiter is not None and "" in lines:
            return [line.split(self.delimiter) if line else [] for line in lines]
        return list(map(str.split, lines, repeat(self.delimiter)))

    def _split_quoted(self, line: str, following: Iterator[str]) -> list[str]:
        fields: list[str] = []
        delimiter, at = self.delimiter, 0
        while True:
            while delimiter is None and line[at : at + 1].isspace() and line[at] not in "\r\n":
                at += 1
            quoted = None
            if line[at : at + 1] == self.quote:
                quoted, line, at = self._take_quoted(line, at + 1, following)
            start, last = at, True
            while at < len(line) and line[at] not in "\r\n" and line[at] not in self.comments:
                if line[at] == delimiter or delimiter is None and line[at].isspace():
                    last = False
                    break
                at += 1
            if at > start or quoted is not None or not last or fields and delimiter is not None:
                fields.append((quoted or "") + line[start:at])
            if last:
                if line[at : at + 1] not in self.comments:
                    _refuse_newlines(line[at:].removesuffix("\n").removesuffix("\r"))
                return fields
            at += 1

    def _take_quoted(self, line: str, at: int, following: Iterator[str]) -> tuple[str, str, int]:
        """The text up to the closing quote, and the line and position after that. Two quotes stand for one."""
        parts, quote = [], str(self.quote)
        while True:
            end = line.find(quote, at)
            if end < 0:
                parts.append(line[at:])
                if (more := next(following, None)) is None:
                    return "".join(parts), "", 0
                line, at = more, 0
            elif line.startswith(quote, end + 1):
                parts.append(line[at : end + 1])
                at = end + 2
            else:
                return "".join([*parts, line[at:end]]), line, end + 1


def _line(line: Any, encoding: str) -> str:
    if not isinstance(line, (str, bytes)):
        raise TypeError("non-string returned while reading data")
    return str(as_text(line, encoding))


def _refuse_newlines(text: str) -> None:
    if "\n" in text or "\r" in text:
        raise ValueError(
            "Found an unquoted embedded newline within a single line of input.  This is currently not supported."
        )


def _check_controls(**controls: Any) -> None:
    for control in controls.values():
        if control is not None and not (isinstance(control, str) and len(control) == 1):
            raise TypeError(
                f"Text reading control character must be a single unicode character or None; but got: {control!r}"
            )
    for name, control in controls.items():
        if control in ("\r", "\n"):
            raise TypeError(f"control character '{name}' cannot be a newline (`\\r` or `\\n`).")
    for first, second in [("comment", "quotechar"), ("comment", "delimiter"), ("quotechar", "delimiter")]:
        one, other = controls[first], controls[second]
        if one is not None and (one == other or second == "delimiter" and other is None and one.isspace()):
            raise TypeError(f"The values for control characters '{first}' and '{second}' are incompatible")


class _Columns:
    """Picks fields out of rows and turns them into numbers."""

    def __init__(self, dtype: Any, usecols: Any, converters: Any, as_bytes: bool) -> None:
        self.dtype, self.converters, self.as_bytes = dtype, converters, as_bytes
        self.chosen: list[int] | None = None
        if usecols is not None:
            self.chosen = list(map(_column_number, usecols if hasattr(usecols, "__iter__") else [usecols]))
        # A converter or None for each column of the result, known from the first row on.
        self.custom: list[Any] | None = None

    def convert(self, rows: list[list[str]], done: int) -> Any:
        """The array of these rows, which come after `done` others."""
        if self.custom is None:
            self.custom = self._match_converters(len(rows[0]))
        try:
            return self._convert_all(rows, self.custom).reshape(len(rows), len(self.custom))
        except _Irregular:
            pass
        block = np.empty((len(rows), len(self.custom)), self.dtype)
        for number, row in enumerate(rows):
            self._convert_row(row, done + number, self.custom, block[number])
        return block

    def _match_converters(self, width: int) -> list[Any]:
        columns = list(range(width)) if self.chosen is None else self.chosen
        if self.converters is None or callable(self.converters):
            return [self.converters] * len(columns)
        if not hasattr(self.converters, "items"):
            raise TypeError(
                "converters must be a dictionary mapping columns to converter functions or a single callable."
            )
        custom = [None] * len(columns)
        for key, converter in self.converters.items():
            if not hasattr(key, "__index__"):
                raise TypeError(f"keys of the converters dictionary must be integers; got {key!r}")
            if self.chosen is not None and key not in columns:
                continue
            if self.chosen is None and not -width <= key < width:
                raise ValueError(
                    f"converter specified for column {key}, which is invalid for the number of fields {width}."
                )
            if not callable(converter):
                raise TypeError(
                    "values of the converters dictionary must be callable, "
                    f"but the value associated with key {key!r} is not"
                )
            custom[key if self.chosen is None else columns.index(key)] = converter
        return custom

    def _convert_all(self, rows: list[list[str]], custom: list[Any]) -> Any:
        if any(custom) or not custom or self.chosen is None and set(map(len, rows)) != {len(custom)}:
            raise _Irregular
        try:
            picked: Any = rows if self.chosen is None else map(itemgetter(*self.chosen), rows)
            single = self.chosen is not None and len(self.chosen) == 1
            return _numbers(list(picked if single else chain.from_iterable(picked)), self.dtype)
        except IndexError, ValueError, OverflowError:
            raise _Irregular from None

    def _convert_row(self, row: list[str], number: int, custom: list[Any], out: Any) -> None:
        if self.chosen is None and len(row) != len(custom):
            raise ValueError(
                f"the number of columns changed from {len(custom)} to {len(row)} at row {number + 1}; "
                "use `usecols` to select a subset and avoid this error"
            )
        for i, converter in enumerate(custom):
            column = i if self.chosen is None else self.chosen[i]
            if not -len(row) <= column < len(row):
                raise ValueError(f"invalid column index {column} at row {number + 1} with {len(row)} columns")
            field = row[column]
            try:
                if converter is None:
                    out[i] = _numbers([field], self.dtype)[0]
                else:
                    value = converter(field.encode("latin1") if self.as_bytes else field)
                    out[i] = self.dtype.type(value) if isinstance(value, (str, bytes)) else value
            except Exception as error:
                place = f"at row {number}, column {column % len(row) + 1}"
                raise ValueError(f"could not convert string {field!r:.100} to {self.dtype} {place}.") from error


class _Irregular(Exception):
    """These rows must be converted one field at a time."""


def _column_number(column: Any) -> int:
    if not hasattr(column, "__index__"):
        raise TypeError(
            "usecols must be an int or a sequence of ints but it contains at least one element of type "
            f"'{type(column).__name__}'"
        )
    return index(column)


def _numbers(fields: list[str], dtype: Any) -> Any:
    text = "".join(fields)
    # Python's own parsers also take underscores and the digits of other scripts.
    if "_" in text or not text.isascii() and not "".join(map(str.strip, fields)).isascii():
        raise ValueError("a number has only ASCII digits")
    if dtype.kind in "fc":
        wide = np.array(list(map(float if dtype.kind == "f" else _complex, fields)))
        with np.errstate(over="ignore"):
            return wide.astype(dtype, copy=False)
    if dtype.kind == "u" and "-" in text:
        raise ValueError("an unsigned number has no minus sign")
    return np.array(list(map(int, fields)), np.int64 if dtype.kind == "b" else dtype).astype(dtype, copy=False)


def _complex(field: str) -> complex:
    """Also takes `1+-2j`, which old versions of `savetxt` wrote, but not a bare `j`."""
    if "J" in field or "j" in field and field.partition("j")[0].strip(" (")[-1:] in ("", "+", "-"):
        raise ValueError("an imaginary part is a number and a j")
    start = field.lstrip(" (")
    return complex(field if start.startswith("+-") else field.replace("+-", "-"))
