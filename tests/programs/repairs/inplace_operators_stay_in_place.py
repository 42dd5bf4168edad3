"""+=, -= and *= change a container in place after the line has run on numbers, wherever the code came from."""

import marshal
from collections.abc import Callable
from types import FunctionType
from typing import Any


def add(a: Any, b: Any) -> None:
    a += b


def subtract(a: Any, b: Any) -> None:
    a -= b


def multiply(a: Any, b: Any) -> None:
    a *= b


def copies(function: Callable[[Any, Any], None]) -> list[Callable[[Any, Any], None]]:
    made = marshal.loads(marshal.dumps(function.__code__)), function.__code__.replace(co_name="copy")
    return [function, *(FunctionType(code, {}) for code in made)]


for number in 2, 2.5:
    for adds, subtracts, multiplies in zip(copies(add), copies(subtract), copies(multiply)):
        for _ in range(100):
            for function in adds, subtracts, multiplies:
                function(number, number)
        row, items = [0], {1, 2}
        adds(row, "x")
        subtracts(items, {1})
        multiplies(row, 2)
        print(row, items)
