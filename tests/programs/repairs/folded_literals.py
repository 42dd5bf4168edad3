"""Arithmetic on literals gives what it gives on variables, however the literals are written."""

print(10.0 // 2, 10 // 2.5, -6.0 // 2.0, 0.0 // -1, 7.5 % -2.5)
print(10**23 / 10**3, 9007199254740993 / 3, 0xFFFF_FFFF_FFFF_FFFF_FF / 7, 0 / -1)
print(10**-23, 2**-1074, (-0.0) ** 0.5, (-8) ** (1 / 3))
print(2j / 0.1, 2j * -0.0, 0 - 0j, -0.0 + 0j, (1 + 2j) ** -7, 1 / (1e200 + 1e200j))
print((10.0, 0)[0] // 2, -(10.0) // +2, True / 10**23, f"{10.0 // 2 = }")


def after_a_branch(first: bool) -> float:
    return (10.0 if first else 12.0) // 2


def matches(value: complex) -> bool:
    match value:
        case 1 + 2j if 4.0 // 2:
            return True
    return False


print(after_a_branch(True), after_a_branch(False), matches(complex(1, 2)), matches(1))
try:
    print(1j // 2)  # type: ignore[operator]
except TypeError as error:
    print("raised on line", error.__traceback__ and error.__traceback__.tb_lineno)
