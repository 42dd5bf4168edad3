# The part of the prelude that stands for the module `operator`.

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def operator_add(a: Any, b: Any, /) -> Any:
    return a + b


def operator_sub(a: Any, b: Any, /) -> Any:
    return a - b


def operator_mul(a: Any, b: Any, /) -> Any:
    return a * b


def operator_truediv(a: Any, b: Any, /) -> Any:
    return a / b


def operator_floordiv(a: Any, b: Any, /) -> Any:
    return a // b


def operator_mod(a: Any, b: Any, /) -> Any:
    return a % b


def operator_pow(a: Any, b: Any, /) -> Any:
    return a**b


def operator_and_(a: Any, b: Any, /) -> Any:
    return a & b


def operator_or_(a: Any, b: Any, /) -> Any:
    return a | b


def operator_xor(a: Any, b: Any, /) -> Any:
    return a ^ b


def operator_lshift(a: Any, b: Any, /) -> Any:
    return a << b


def operator_rshift(a: Any, b: Any, /) -> Any:
    return a >> b


def operator_lt(a: Any, b: Any, /) -> Any:
    return a < b


def operator_le(a: Any, b: Any, /) -> Any:
    return a <= b


def operator_eq(a: Any, b: Any, /) -> Any:
    return a == b


def operator_ne(a: Any, b: Any, /) -> Any:
    return a != b


def operator_gt(a: Any, b: Any, /) -> Any:
    return a > b


def operator_ge(a: Any, b: Any, /) -> Any:
    return a >= b


def operator_getitem(a: Any, b: Any, /) -> Any:
    return a[b]


def operator_neg(a: Any, /) -> Any:
    return -a


def operator_not_(a: Any, /) -> Any:
    return not a
