"""What `Polynomial`, `Chebyshev` and the other classes of series share."""

import numpy as np
from numpy.polynomial._basis import Basis, as_series

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_OWN_RANGE: Any = ()


def _operator(name: str, reflected: bool = False) -> Any:
    def method(self: Series, other: Any) -> Any:
        pair = self.coef, self._coefficients_of(other)
        try:
            result = getattr(self._basis, name)(*pair[:: -1 if reflected else 1])
        except TypeError, ValueError, NotImplementedError:
            return NotImplemented
        return tuple(map(self._with, result)) if isinstance(result, tuple) else self._with(result)

    return method


class Series:
    """A series in a variable that is first mapped from `domain` to `window`."""

    _basis: Basis
    basis_name: str | None = None

    # Arrays and scalars leave their operators to this class.
    __array_ufunc__ = None
    __hash__ = None  # type: ignore[assignment]
    maxpower = 100
    domain = np.array([-1.0, 1.0])
    window = np.array([-1.0, 1.0])

    def __init__(self, coef: Any, domain: Any = None, window: Any = None, symbol: str = "x") -> None:
        [self.coef] = as_series(coef, trim=False)
        for name, ends in [("domain", domain), ("window", window)]:
            if ends is not None:
                [ends] = as_series(ends, trim=False)
                if len(ends) != 2:
                    raise ValueError(f"{name.title()} has wrong number of elements.")
                setattr(self, name, ends)
        if not isinstance(symbol, str):
            raise TypeError("Symbol must be a non-empty string")
        if not symbol.isidentifier():
            raise ValueError("Symbol string must be a valid Python identifier")
        self.symbol = symbol

    @classmethod
    def fit(
        cls,
        x: Any,
        y: Any,
        deg: Any,
        domain: Any = None,
        rcond: float | None = None,
        full: bool = False,
        w: Any = None,
        window: Any = None,
        symbol: str = "x",
    ) -> Any:
        """The least-squares series. Its domain is by default the range of `x`, so see `convert`."""
        series = cls([0], cls._domain_for(x, domain), window, symbol)
        found = cls._basis.fit(series._mapped(np.asarray(x)), y, deg, rcond, full, w)
        return (series._with(found[0]), found[1]) if full else series._with(found)

    @classmethod
    def fromroots(cls, roots: Any, domain: Any = _OWN_RANGE, window: Any = None, symbol: str = "x") -> Series:
        series = cls([0], cls._domain_for(roots, domain), window, symbol)
        [roots] = as_series(roots, trim=False)
        return series._with(cls._basis.fromroots(series._mapped(roots)) / series.mapparms()[1] ** len(roots))

    @classmethod
    def basis(cls, deg: int, domain: Any = None, window: Any = None, symbol: str = "x") -> Series:
        if int(deg) != deg or deg < 0:
            raise ValueError("deg must be non-negative integer")
        return cls([0] * int(deg) + [1], domain, window, symbol)

    @classmethod
    def identity(cls, domain: Any = None, window: Any = None, symbol: str = "x") -> Series:
        series = cls([0], domain, window, symbol)
        return series._with(cls._basis.line(*_linear_map(series.window, series.domain)))

    @classmethod
    def _domain_for(cls, x: Any, domain: Any) -> Any:
        if domain is not None:
            return domain if len(domain) else None
        low, high = np.min(x), np.max(x)
        return [low, high] if low != high else [low - 1, high + 1]

    def _with(self, coef: Any) -> Series:
        return type(self)(coef, self.domain, self.window, self.symbol)

    def _mapped(self, x: Any) -> Any:
        offset, scale = self.mapparms()
        return x * scale + offset

    def _coefficients_of(self, other: Any) -> Any:
        if not isinstance(other, Series):
            return other
        if not isinstance(other, type(self)):
            raise TypeError("Polynomial types differ")
        if not (self.domain == other.domain).all():
            raise TypeError("Domains differ")
        if not (self.window == other.window).all():
            raise TypeError("Windows differ")
        if self.symbol != other.symbol:
            raise ValueError("Polynomial symbols differ")
        return other.coef

    def __call__(self, arg: Any) -> Any:
        is_ready = isinstance(arg, (int, float, complex, np.generic, Series))
        return self._basis.val(self._mapped(arg if is_ready else np.asarray(arg)), self.coef)

    def mapparms(self) -> tuple[Any, Any]:
        """The offset and scale that take the domain to the window."""
        return _linear_map(self.domain, self.window)

    def convert(self, domain: Any = None, kind: Any = None, window: Any = None) -> Any:
        """The same function over another domain and window: by default, in the plain variable."""
        return self((kind or type(self)).identity(domain, window, self.symbol))

    @classmethod
    def cast(cls, series: Series, domain: Any = None, window: Any = None) -> Any:
        return series.convert(domain, cls, window)

    def copy(self) -> Series:
        return self._with(self.coef)

    def degree(self) -> int:
        return len(self) - 1

    def truncate(self, size: int) -> Series:
        if int(size) != size or size < 1:
            raise ValueError("size must be a positive integer")
        return self._with(self.coef[: int(size)])

    def cutdeg(self, deg: int) -> Series:
        return self.truncate(deg + 1)

    def trim(self, tol: float = 0) -> Series:
        return self._with(self._basis.trim(self.coef, tol))

    def deriv(self, m: int = 1) -> Series:
        return self._with(self._basis.der(self.coef, m, self.mapparms()[1]))

    def integ(self, m: int = 1, k: Any = (), lbnd: Any = None) -> Series:
        start = 0 if lbnd is None else self._mapped(lbnd)
        return self._with(self._basis.integ(self.coef, m, k, start, 1.0 / self.mapparms()[1]))

    def roots(self) -> Any:
        offset, scale = _linear_map(self.window, self.domain)
        return offset + scale * self._basis.roots(self.coef)

    def linspace(self, n: int = 100, domain: Any = None) -> tuple[Any, Any]:
        x = np.linspace(*(self.domain if domain is None else domain), n)
        return x, self(x)

    def __len__(self) -> int:
        return len(self.coef)

    def __iter__(self) -> Any:
        return iter(self.coef)

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, type(self)):
            return False
        alike = (self.domain == other.domain).all() and (self.window == other.window).all()
        return alike and len(self) == len(other) and (self.coef == other.coef).all() and self.symbol == other.symbol

    def __neg__(self) -> Series:
        return self._with(-self.coef)

    def __pos__(self) -> Series:
        return self

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", reflected=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", reflected=True)
    __divmod__, __rdivmod__ = _operator("div"), _operator("div", reflected=True)

    def __floordiv__(self, other: Any) -> Any:
        return divmod(self, other)[0]

    def __mod__(self, other: Any) -> Any:
        return divmod(self, other)[1]

    def __truediv__(self, other: Any) -> Any:
        if not isinstance(other, (int, float, complex, np.number)) or isinstance(other, bool):
            raise TypeError(f"unsupported types for true division: '{type(self)}', '{type(other)}'")
        return self // other

    def __pow__(self, other: int) -> Series:
        return self._with(self._basis.pow(self.coef, other, self.maxpower))

    def __repr__(self) -> str:
        coef, domain, window = (np.array_repr(a)[len("array(") : -1] for a in (self.coef, self.domain, self.window))
        return f"{type(self).__name__}({coef}, domain={domain}, window={window}, symbol='{self.symbol}')"

    def __str__(self) -> str:
        return format(self, "unicode")

    def __format__(self, style: str) -> str:
        if style not in ("", "ascii", "unicode"):
            raise ValueError(
                f"Unsupported format string '{style}' passed to {type(self)}.__format__. "
                "Valid options are 'ascii' and 'unicode'"
            )
        offset, scale = self.mapparms()
        variable = self.symbol
        if offset != 0 or scale != 1:
            variable = f"({f'{_number(offset)} + ' * bool(offset != 0)}{_number(scale) * bool(scale != 1)}{variable})"
        width = max(np.get_printoptions()["linewidth"], 1)
        text = _number(self.coef[0])
        for n, c in enumerate(self.coef[1:], 1):
            term = _number(c if c >= 0 else -c, parentheses=True) + (" " if style == "ascii" else "·")
            term += self._member(n, variable, style)
            text += " +" if c >= 0 else " -"
            # Room for the next sign is kept too.
            needed = len(text.rpartition("\n")[2]) + 1 + len(term) + 2 * (n < self.degree())
            text += ("\n" if needed >= width else " ") + term
        return text

    def _member(self, n: int, variable: str, style: str) -> str:
        """The text of the basis's member of degree `n`."""
        return f"{self.basis_name}{f'_{n}' if style == 'ascii' else str(n).translate(_SUBSCRIPTS)}({variable})"


def _linear_map(old: Any, new: Any) -> tuple[Any, Any]:
    length = old[1] - old[0]
    return (old[1] * new[0] - old[0] * new[1]) / length, (new[1] - new[0]) / length


def _number(x: Any, parentheses: bool = False) -> str:
    options = np.get_printoptions()
    if not isinstance(x, np.floating):
        return str(x)
    if not np.isfinite(x):
        return str(options["nanstr" if x != x else "infstr"])
    precision, fixed = options["precision"], options["floatmode"] == "fixed"
    style = {"precision": precision, "unique": not fixed, "trim": "k" if fixed else "0", "sign": options["sign"] == "+"}
    if x == 0 or 10.0 ** min(0, (1 - precision) // 2) <= abs(float(x)) < 1e8:
        return str(np.format_float_positional(x, **style))
    text = str(np.format_float_scientific(x, **style))
    return f"({text})" if parentheses else text
