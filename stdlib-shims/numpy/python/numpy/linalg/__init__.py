"""Linear algebra. The functions that take a matrix take a stack of them too, in the last two axes."""

from _numpy import _norm as norm

from numpy.linalg._factors import (
    LinAlgError,
    cholesky,
    det,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    inv,
    qr,
    slogdet,
    solve,
    svd,
    svdvals,
)
from numpy.linalg._inverses import lstsq, matrix_rank, pinv, tensorinv, tensorsolve
from numpy.linalg._norms import cond, matrix_norm, vector_norm
from numpy.linalg._products import (
    cross,
    diagonal,
    matmul,
    matrix_power,
    matrix_transpose,
    multi_dot,
    outer,
    tensordot,
    trace,
    vecdot,
)

__all__ = ["LinAlgError", "cholesky", "det", "eig", "eigh", "eigvals", "eigvalsh", "inv", "qr", "slogdet", "solve"]
__all__ += ["svd", "svdvals", "lstsq", "matrix_rank", "pinv", "tensorinv", "tensorsolve", "cond", "matrix_norm", "norm"]
__all__ += ["vector_norm", "cross", "diagonal", "matmul", "matrix_power", "matrix_transpose", "multi_dot", "outer"]
__all__ += ["tensordot", "trace", "vecdot"]


def __getattr__(name: str) -> object:
    from numpy._missing import find

    return find(__name__, name)
