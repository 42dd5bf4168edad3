"""Literals are folded rightly in text, bytes and trees, and the compiler's options survive it."""

# ruff: noqa: S102

import ast
import code
import importlib
import sys
import tempfile
from pathlib import Path
from typing import Any

print(eval(" 10.0 // 2"), eval(b"\t10.0 // 2"), eval(compile("10.0 // 2", "text", "eval")))
exec("print(10.0 // 2)")
exec("# coding: latin-1\r\nprint('é', 10.0 // 2)\r\n".encode("latin-1"))
code.InteractiveInterpreter().runsource("10.0 // 2")

tree = ast.parse("10.0 // 2, 2j * -0.0, 10**-23", mode="eval")
print(eval(compile(tree, "tree", "eval")), ast.unparse(tree))

exec(compile("assert False\nprint(10.0 // 2)", "optimised", "exec", optimize=1))
annotated = "from __future__ import annotations\nx: 10.0 // 2 = 10.0 // 2"
for source in annotated, ast.parse(annotated):
    names: dict[str, Any] = {}
    exec(compile(source, "annotated", "exec"), names)
    print(names["x"], names["__annotations__"])

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "imported.py").write_text("value = 10.0 // 2")
    sys.path.insert(0, folder)
    print(importlib.import_module("imported").value)

print(eval(" + ".join(["x"] * 3000), {"x": 1}), sys.getrecursionlimit())
