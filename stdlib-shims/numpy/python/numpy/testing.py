"""Assertions about arrays, for tests."""

import numpy as np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = """assert_ assert_allclose assert_almost_equal assert_approx_equal assert_array_almost_equal
    assert_array_equal assert_array_less assert_equal assert_raises assert_raises_regex""".split()

_NUMBERS = (int, float, complex, np.generic)


def assert_(val: Any, msg: Any = "") -> None:
    """Like `assert`, but `-O` does not remove it."""
    if not val:
        raise AssertionError(msg() if callable(msg) else msg)


def assert_allclose(
    actual: Any,
    desired: Any,
    rtol: Any = 1e-7,
    atol: Any = 0,
    equal_nan: bool = True,
    err_msg: Any = "",
    verbose: bool = True,
    *,
    strict: bool = False,
) -> None:
    """Every element is within `atol + rtol * abs(desired)`."""
    header = f"Not equal to tolerance rtol={rtol:g}, atol={atol:g}"
    report = _Report(header, err_msg, verbose, np.asarray(actual), np.asarray(desired))
    _compare(lambda x, y: np.isclose(x, y, rtol=rtol, atol=atol), report, strict, equal_nan=equal_nan)


def assert_array_equal(
    actual: Any, desired: Any, err_msg: Any = "", verbose: bool = True, *, strict: bool = False
) -> None:
    """The shapes and the elements are equal, NaNs included. Unless `strict`, a scalar matches any shape."""
    _compare(np.equal, _Report("Arrays are not equal", err_msg, verbose, actual, desired), strict)


def assert_array_almost_equal(
    actual: Any, desired: Any, decimal: int = 6, err_msg: Any = "", verbose: bool = True
) -> None:
    """Every element is within `1.5 * 10 ** -decimal`."""

    def close(x: Any, y: Any) -> Any:
        return abs(x - y.astype(np.result_type(y, 1.0))) < 1.5 * 10.0**-decimal

    header = f"Arrays are not almost equal to {decimal} decimals"
    _compare(close, _Report(header, err_msg, verbose, actual, desired, precision=decimal), False)


def assert_array_less(x: Any, y: Any, err_msg: Any = "", verbose: bool = True, *, strict: bool = False) -> None:
    """Every element of `x` is less than that of `y`."""
    report = _Report("Arrays are not strictly ordered `x < y`", err_msg, verbose, x, y, names=("x", "y"))
    _compare(np.less, report, strict, equal_inf=False)


def assert_equal(actual: Any, desired: Any, err_msg: Any = "", verbose: bool = True, *, strict: bool = False) -> None:
    """Compares any two objects, looking inside lists, tuples and dictionaries. A zero's sign counts in a scalar."""
    if isinstance(desired, dict):
        assert_(isinstance(actual, dict), repr(type(actual)))
        assert_equal(len(actual), len(desired), err_msg, verbose)
        for key, value in desired.items():
            assert_(key in actual, repr(key))
            assert_equal(actual[key], value, f"key={key!r}\n{err_msg}", verbose)
    elif isinstance(desired, (list, tuple)) and isinstance(actual, (list, tuple)):
        assert_equal(len(actual), len(desired), err_msg, verbose)
        for i, value in enumerate(desired):
            assert_equal(actual[i], value, f"item={i}\n{err_msg}", verbose)
    elif isinstance(actual, np.ndarray) or isinstance(desired, np.ndarray):
        assert_array_equal(actual, desired, err_msg, verbose, strict=strict)
    elif not _same(actual, desired):
        _Report("Items are not equal:", err_msg, verbose, actual, desired).fail()


def _same(actual: Any, desired: Any) -> bool:
    if not isinstance(actual, _NUMBERS) or not isinstance(desired, _NUMBERS):
        return np.isscalar(actual) == np.isscalar(desired) and bool(actual == desired)
    return all(
        x != x and y != y or x == y and (x != 0 or np.signbit(x) == np.signbit(y))
        for x, y in [(actual.real, desired.real), (actual.imag, desired.imag)]
    )


def assert_almost_equal(actual: Any, desired: Any, decimal: int = 7, err_msg: Any = "", verbose: bool = True) -> None:
    """`assert_array_almost_equal`, for scalars too. The parts of complex numbers are compared separately."""

    def holds(x: Any, y: Any) -> bool:
        if np.ndim(x) or np.ndim(y):
            assert_array_almost_equal(x, y, decimal, err_msg)
            return True
        return bool(x == y or x != x and y != y or abs(y - x) < 1.5 * 10.0**-decimal)

    if np.iscomplexobj(actual) or np.iscomplexobj(desired):
        try:
            passed = holds(np.real(actual), np.real(desired)) and holds(np.imag(actual), np.imag(desired))
        except AssertionError:
            passed = False
    else:
        passed = holds(actual, desired)
    if not passed:
        _Report(f"Arrays are not almost equal to {decimal} decimals", err_msg, verbose, actual, desired).fail()


def assert_approx_equal(
    actual: Any, desired: Any, significant: int = 7, err_msg: Any = "", verbose: bool = True
) -> None:
    """Two numbers agree to this many significant digits."""
    x, y = float(actual), float(desired)
    if x == y or x != x and y != y:
        return
    if np.isfinite(x) and np.isfinite(y):
        scale = 10.0 ** np.floor(np.log10(0.5 * (abs(x) + abs(y))))
        if abs(y / scale - x / scale) < 10.0 ** (1 - significant):
            return
    _Report(f"Items are not equal to {significant} significant digits:", err_msg, verbose, x, y).fail()


def assert_raises(*args: Any, **kwargs: Any) -> Any:
    """`unittest.TestCase.assertRaises`."""
    import unittest

    return unittest.TestCase().assertRaises(*args, **kwargs)


def assert_raises_regex(*args: Any, **kwargs: Any) -> Any:
    """`unittest.TestCase.assertRaisesRegex`."""
    import unittest

    return unittest.TestCase().assertRaisesRegex(*args, **kwargs)


class _Report:
    """Two values under comparison, and the message for when they differ."""

    def __init__(
        self,
        header: str,
        note: Any,
        verbose: bool,
        *values: Any,
        names: tuple[str, str] = ("ACTUAL", "DESIRED"),
        precision: int = 6,
    ) -> None:
        self.header, self.note, self.verbose = header, str(note), verbose
        self.values, self.names, self.precision = values, names, precision

    def fail(self, detail: str = "") -> None:
        note = self.note + detail
        beside = "\n" not in note and len(note) < 79 - len(self.header)
        lines = [f"\n{self.header}" + (note and (" " if beside else "\n") + note)]
        for name, value in zip(self.names, self.values, strict=True) if self.verbose else ():
            text = np.array_repr(value, precision=self.precision) if isinstance(value, np.ndarray) else repr(value)
            if text.count("\n") > 3:
                text = "\n".join(text.splitlines()[:3]) + "..."
            lines.append(f" {name}: {text}")
        raise AssertionError("\n".join(lines))


def _compare(holds: Any, report: _Report, strict: bool, equal_nan: bool = True, equal_inf: bool = True) -> None:
    x, y = report.values = tuple(map(np.asarray, report.values))
    if x.shape != y.shape and (strict or x.ndim and y.ndim):
        report.fail(f"\n(shapes {x.shape}, {y.shape} mismatch)")
    if strict and x.dtype != y.dtype:
        report.fail(f"\n(dtypes {x.dtype}, {y.dtype} mismatch)")

    x, y = np.broadcast_arrays(x, y)
    with np.errstate(all="ignore"):
        settled = np.zeros(x.shape, bool)
        if equal_nan:
            if (np.isnan(x) != np.isnan(y)).any():
                report.fail("\nnan location mismatch:")
            settled |= np.isnan(x)
        if equal_inf:
            if (np.isinf(x) != np.isinf(y)).any():
                report.fail("\ninf location mismatch:")
            if (np.isinf(x) & ~settled & (x != y)).any():
                report.values = x[np.isinf(x)], y[np.isinf(x)]
                report.fail("\ninf values mismatch:")
            settled |= np.isinf(x)
        wrong = np.asarray(~(holds(x, y) | settled))
        if wrong.any():
            report.fail(_summary(x, y, wrong, report))


def _summary(x: Any, y: Any, wrong: Any, report: _Report) -> str:
    count = int(wrong.sum())
    lines = ["", f"Mismatched elements: {count} / {wrong.size} ({100 * count / wrong.size:.3g}%)"]
    if wrong.ndim:
        lines.append(
            "Mismatch at index:"
            if count == 1
            else "Mismatch at indices:"
            if count <= 5
            else "First 5 mismatches are at indices:"
        )
        for place in np.argwhere(wrong)[:5].tolist():
            lines.append(f" {place}: {x[*place]} ({report.names[0]}), {y[*place]} ({report.names[1]})")
    x, y = x[wrong], y[wrong]
    if x.dtype.kind != "b" or y.dtype.kind != "b":
        error = np.minimum(x - y, y - x) if x.dtype.kind == y.dtype.kind == "u" else abs(x - y)
        relative = (error / abs(y))[y != 0]
        for kind, most in [("absolute", error.max()), ("relative", relative.max() if relative.size else np.inf)]:
            lines.append(f"Max {kind} difference among violations: {np.array2string(np.asarray(most))}")
    return "\n".join(lines)


def __getattr__(name: str) -> object:
    from numpy._missing import find

    return find(__name__, name)
