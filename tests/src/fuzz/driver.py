"""Runs the generated programs named on the command line, and prints all that each leaves behind.

It has no loops, so that a forced backend spends its time on the programs. It prints nothing that the language leaves
open: no error's wording, no address, and no NaN's sign.
"""

import signal
import sys
from array import array
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from types import SimpleNamespace, TracebackType
from typing import Any, cast

SECONDS_EACH = 20
NAN = float("nan")
HIDDEN = {"__builtins__", "__name__", "__warningregistry__", "NAN"}
MUTABLE = (list, dict, array, bytearray, SimpleNamespace)
PRINTABLE = (*MUTABLE, int, float, complex, str, bytes, tuple, range, type(None))


def run(path: str) -> None:
    with open(path, encoding="utf-8") as file:
        source = file.read()
    namespace: dict[str, Any] = {"__name__": "program", "attempt": attempt, "NAN": NAN}
    # Nothing handles the signal, so it ends the process even where compiled code never polls.
    signal.alarm(SECONDS_EACH)
    attempt(exec, compile(source, path, "exec"), namespace)
    show_variables(namespace)
    print("<<< end of program >>>", flush=True)


def attempt(function: Callable[..., object], *arguments: object) -> None:
    try:
        print("returned", function(*arguments))
    except Exception as error:
        print("raised", type(error).__name__, "after", type(error.__context__).__name__)
        show_traceback(None if isinstance(error, RecursionError) else error.__traceback__)


def show_traceback(entry: TracebackType | None) -> None:
    if entry is None:
        return
    code = entry.tb_frame.f_code
    if code is not attempt.__code__:
        print("in", code.co_name, "at line", entry.tb_lineno)
        if not code.co_name.startswith("<"):
            show_variables(entry.tb_frame.f_locals)
    show_traceback(entry.tb_next)


def show_variables(variables: Mapping[str, object]) -> None:
    first_names: dict[int, str] = {}

    def show(name: str) -> None:
        value = variables[name]
        if isinstance(value, MUTABLE) and first_names.setdefault(id(value), name) != name:
            print(name, "is", first_names[id(value)])
        elif isinstance(value, list):
            # `count` finds a NaN only by identity.
            print(name, "=", value, "holding NAN", value.count(NAN), "times", sharing(value))
        elif isinstance(value, PRINTABLE):
            print(name, "=", "NAN" if value is NAN else repr(value))
        elif type(value).__module__ == "numpy":
            print(name, "=", type(value).__name__, cast(Any, value).tolist())
        elif name == "rest" and isinstance(value, Iterator):
            attempt(list, islice(value, 3))

    list(map(show, sorted(set(variables) - HIDDEN)))


def sharing(items: list[object]) -> str:
    """How many different rows a list of lists has."""
    if items and type(items[0]) is list and set(map(type, items)) == {list}:
        return f"in {len(set(map(id, items)))} rows"
    return ""


sys.set_int_max_str_digits(0)
list(map(run, sys.argv[1:]))
