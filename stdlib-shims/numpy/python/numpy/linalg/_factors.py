"""The factorisations. `_numpy` checks the matrices, loops over stacks and chooses the result's type."""

from operator import itemgetter

from _numpy import _factor, _solve

import numpy as np
from numpy._arguments import Any


class LinAlgError(ValueError):
    """A matrix is of the wrong shape, or lacks a property that the operation needs."""

    __module__ = "numpy.linalg"


class _Result(tuple[Any, ...]):
    """A named tuple, without the time that `collections` takes to import."""

    __slots__ = ()
    _fields: tuple[str, ...] = ()

    def __init_subclass__(cls) -> None:
        for at, name in enumerate(cls._fields):
            setattr(cls, name, property(itemgetter(at)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join([f'{name}={item!r}' for name, item in self._asdict().items()])})"

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))


class EigResult(_Result):
    _fields = ("eigenvalues", "eigenvectors")


class EighResult(_Result):
    _fields = ("eigenvalues", "eigenvectors")


class QRResult(_Result):
    _fields = ("Q", "R")


class SlogdetResult(_Result):
    _fields = ("sign", "logabsdet")


class SVDResult(_Result):
    _fields = ("U", "S", "Vh")


def as_matrices(a: Any, square: bool = False) -> Any:
    a = np.asarray(a)
    if a.ndim < 2:
        raise LinAlgError(f"{a.ndim}-dimensional array given. Array must be at least two-dimensional")
    if square and a.shape[-1] != a.shape[-2]:
        raise LinAlgError("Last 2 dimensions of the array must be square")
    return a


def as_matrix(a: Any) -> Any:
    a = np.asarray(a)
    if a.ndim != 2:
        raise LinAlgError(f"{a.ndim}-dimensional array given. Array must be two-dimensional")
    return a


def solve(a: Any, b: Any) -> Any:
    """The `x` for which `a @ x` is `b`."""
    return _solve(a, b)


def inv(a: Any) -> Any:
    return _factor("inv", a)


def det(a: Any) -> Any:
    return _factor("det", a)


def slogdet(a: Any) -> Any:
    """The determinant's sign, and the logarithm of its size."""
    return SlogdetResult(_factor("slogdet", a))


def cholesky(a: Any, /, *, upper: bool = False) -> Any:
    return _factor("cholesky", a, upper)


def qr(a: Any, mode: str = "reduced") -> Any:
    if mode in ("reduced", "complete"):
        return QRResult(_factor("qr", a, mode == "complete"))
    if mode not in ("r", "raw"):
        raise ValueError(f"Unrecognized mode '{mode}'")
    packed, weights = _factor("qr", a)
    return (packed.mT, weights) if mode == "raw" else np.triu(packed[..., : weights.shape[-1], :])


def eig(a: Any) -> Any:
    """The eigenvalues, and the eigenvectors as columns. Both are complex."""
    return EigResult(_factor("eig", a))


def eigvals(a: Any) -> Any:
    return _factor("eigvals", a)


def eigh(a: Any, UPLO: str = "L") -> Any:
    """The rising eigenvalues, and the eigenvectors as columns, of a Hermitian matrix, of which one triangle is read."""
    return EighResult(_factor("eigh", a, _is_upper(UPLO)))


def eigvalsh(a: Any, UPLO: str = "L") -> Any:
    return _factor("eigvalsh", a, _is_upper(UPLO))


def _is_upper(triangle: str) -> bool:
    if triangle.upper() not in ("L", "U"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    return triangle.upper() == "U"


def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    """`U`, `S` and `Vh`, for which `a` is `U @ diag(S) @ Vh`."""
    if not compute_uv:
        return np.sort(abs(eigvalsh(a)))[..., ::-1] if hermitian else _factor("svd", a)
    if not hermitian:
        values, left, right = _factor("svd", a, bool(full_matrices))
        return SVDResult((left, values, right))
    values, vectors = eigh(a)
    order = abs(values).argsort()[..., ::-1]
    values, vectors = np.take_along_axis(values, order, -1), np.take_along_axis(vectors, order[..., None, :], -1)
    return SVDResult((vectors, abs(values), (vectors * np.copysign(1, values)[..., None, :]).mT.conj()))


def svdvals(x: Any, /) -> Any:
    return _factor("svd", x)
