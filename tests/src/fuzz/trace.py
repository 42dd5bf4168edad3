"""Checks the loops that a report calls parallel against what their iterations really read and write.

Each argument is `PATH:LINE,LINE...`. A line that ends in `+` is of a loop with private copies of lists, and one that
ends in `*` of a loop that folds variables by an operator of the program's own, which only their values can check. The
program is rewritten to tell of each access, and one line is printed for it: two iterations that meet, or nothing.

Iterations may share a variable that each sets before it reads, a counter, and whatever they only accumulate into.
Doubt passes: the trace misses what built-in methods touch, and short entries, which the compiler may not analyse.
"""

import ast
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from typing import Any

READ, WRITE, ACCUMULATE, UPDATE = "reads", "writes", "accumulates into", "updates"
FEWEST_TRIPS = 5
ITERATING = {"enumerate", "zip", "reversed", "sum"}
ORDERING = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
REDUCING = (ast.Add, ast.Sub, ast.Mult, ast.BitAnd, ast.BitOr, ast.BitXor)

type Event = tuple[int, str, int, object]


class Entry:
    """One run of a loop: for each place, the iteration, kind, line and value of each access."""

    def __init__(self, line: int, scope: str) -> None:
        self.line, self.scope, self.iteration = line, scope, -1
        self.events: dict[tuple[str, Hashable, Hashable], list[Event]] = {}

    def conflict(self, marks: str) -> str | None:
        owners: dict[Hashable, int] = {}
        for (sort, _, part), events in self.events.items():
            if sort == "attribute" and any(event[1] != READ for event in events):
                owners[part] = owners.get(part, 0) + 1
        for (sort, _, part), events in self.events.items():
            if events[0][0] == events[-1][0]:
                continue
            # An attribute that is set on one object only is as good as a variable.
            is_variable = sort == "variable" or sort == "attribute" and owners.get(part) == 1
            if is_variable and "*" in marks:
                continue
            if pair := meeting(events, is_variable, is_variable or "+" in marks):
                return f"{sort} {part}: " + ", and ".join(f"iteration {i} {k} it on line {n}" for i, k, n, _ in pair)
        return None


def meeting(events: list[Event], is_variable: bool, may_be_private: bool) -> tuple[Event, Event] | None:
    """Two accesses to one place, by different iterations, that keep them in order."""
    writes = [event for event in events if event[1] != READ]
    if not writes or all(event[1] == ACCUMULATE for event in events):
        return None
    first_writes = {event[0]: event for event in reversed(events) if event[1] == WRITE}
    exposed: list[Event] = []
    assigned = -1
    for event in events:
        if event is first_writes.get(event[0]):
            assigned = event[0]
            # What went only into the variable itself is lost now.
            while is_variable and exposed and exposed[-1][0] == assigned and exposed[-1][1] != READ:
                exposed.pop()
        elif event[0] != assigned:
            exposed.append(event)
    if is_variable and counts(exposed):
        return None
    for event in exposed if may_be_private else events:
        for write in writes[0], writes[-1]:
            if write[0] < event[0] or write[0] > event[0] and not is_variable:
                return write, event
    return None


def counts(reads: list[Event]) -> bool:
    """Whether the value that each iteration starts with follows from its number alone."""
    starts: list[tuple[int, Any]] = list({event[0]: event[3] for event in reversed(reads)}.items())
    if len(starts) < 2 or not all(hasattr(value, "__index__") for _, value in starts):
        return False
    (i, x), (j, y) = starts[:2]
    return all((int(z) - int(x)) * (j - i) == (int(y) - int(x)) * (k - i) for k, z in starts)


class Tracer:
    def __init__(self, claims: dict[int, str]) -> None:
        self.claims = claims
        self.entries: list[Entry] = []
        self.conflicts: list[str] = []
        # What has been touched stays alive, so that no other object gets its address.
        self.kept: list[object] = []

    def iterations(self, items: Iterable[object], line: int, scope: str) -> Iterator[object]:
        entry, rest = Entry(line, scope), iter(items)
        self.entries.append(entry)
        try:
            entry.iteration = 0
            for item in rest:
                yield item
                entry.iteration += 1
        finally:
            self.entries.remove(entry)
            if entry.iteration >= FEWEST_TRIPS and (conflict := entry.conflict(self.claims[line])):
                self.conflicts.append(f"the loop on line {line} is called parallel, but see {conflict}")

    def note(self, place: tuple[str, Hashable, Hashable], kind: str, line: int, value: object = None) -> None:
        for entry in self.entries:
            entry.events.setdefault(place, []).append((entry.iteration, kind, line, value))

    def variable(self, value: object, name: str, scope: str, kind: str, line: int) -> object:
        for entry in self.entries:
            if scope in ("", entry.scope):
                entry.events.setdefault(("variable", scope, name), []).append((entry.iteration, kind, line, value))
        return value

    def element(self, container: Any, key: Any, kind: str, line: int) -> None:
        self.kept.append(container)
        if hasattr(container, "strides"):
            indexes = key if type(key) is tuple else (key,)
            if len(indexes) == container.ndim and slice not in map(type, indexes):
                axes = zip(indexes, container.shape, container.strides, strict=True)
                offset = sum(int(index) % length * stride for index, length, stride in axes)
                self.note(("byte", None, container.__array_interface__["data"][0] + offset), kind, line)
        elif hasattr(container, "append"):
            places = range(len(container))[key]
            for index in places if type(places) is range else (places,):
                self.note(("element", id(container), index), kind, line)

    def items(self, container: Any, line: int) -> Any:
        return Watched(self, container, READ, line) if type(container) is list else container

    def watch(self, target: object, kind: str, line: int) -> Any:
        return Watched(self, target, kind, line) if self.entries else target


class Watched:
    """Stands for an object in one subscript, attribute or iteration. `kind` is what a load from it counts as."""

    def __init__(self, tracer: Tracer, target: Any, kind: str, line: int) -> None:
        object.__setattr__(self, "parts", (tracer, target, kind, line))

    def __len__(self) -> int:
        return len(self.parts[1])

    def __getitem__(self, key: object) -> object:
        tracer, target, kind, line = self.parts
        value = target[key]
        tracer.element(target, key, kind, line)
        return value

    def __setitem__(self, key: object, value: object) -> None:
        tracer, target, kind, line = self.parts
        target[key] = value
        tracer.element(target, key, WRITE if kind == READ else kind, line)

    def __getattr__(self, name: str) -> Any:
        tracer, target, kind, line = self.parts
        value = getattr(target, name)
        tracer.kept.append(target)
        tracer.note(("attribute", id(target), name), kind, line, value)
        return value

    def __setattr__(self, name: str, value: object) -> None:
        tracer, target, kind, line = self.parts
        setattr(target, name, value)
        tracer.kept.append(target)
        tracer.note(("attribute", id(target), name), WRITE if kind == READ else kind, line)


class Rewriter(ast.NodeTransformer):
    def __init__(self, lines: Iterable[int], shared: set[str]) -> None:
        self.lines, self.shared, self.scope = set(lines), shared, "<module>"
        self.assigned: set[str] = set()
        self.accumulating: set[ast.AST] = set()
        self.updating: set[ast.AST] = set()

    def call(self, method: str, node: ast.expr, *constants: str | int) -> ast.expr:
        function = ast.Attribute(ast.Name("tracer", ast.Load()), method, ast.Load())
        return ast.Call(function, [node, *map(ast.Constant, constants)], [])

    def kind(self, node: ast.AST, otherwise: str) -> str:
        return ACCUMULATE if node in self.accumulating else UPDATE if node in self.updating else otherwise

    def find_updates(self, statement: ast.Assign | ast.AugAssign, target: ast.expr) -> None:
        """Notes the uses of a variable in a statement that gives it a new value from its old one."""
        if isinstance(target, ast.Name):
            uses = [node for node in ast.walk(statement) if isinstance(node, ast.Name) and node.id == target.id]
            self.updating.update(uses if len(uses) > 1 or isinstance(statement, ast.AugAssign) else [])

    def variable(self, name: ast.Name, kind: str) -> ast.expr:
        scope = "" if name.id in self.shared else self.scope
        return self.call("variable", ast.Name(name.id, ast.Load()), name.id, scope, self.kind(name, kind), name.lineno)

    def writes(self, targets: list[ast.expr]) -> list[ast.stmt]:
        return [ast.Expr(self.variable(name, WRITE)) for target in targets for name in stored_names(target)]

    def counted(self, items: ast.expr, line: int) -> ast.expr:
        return self.call("iterations", items, line, self.scope) if line in self.lines else items

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer = self.scope, self.assigned
        self.scope, self.assigned = node.name, set()
        self.generic_visit(node)
        self.scope, self.assigned = outer
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        self.assigned.update(name.id for name in stored_names(node))
        self.generic_visit(node)
        node.iter = self.counted(self.call("items", node.iter, node.lineno), node.lineno)
        node.body[:0] = self.writes([node.target])
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        self.assigned.update(name.id for name in stored_names(node))
        self.generic_visit(node)
        tests: Any = ast.parse("iter(lambda: not TEST, True)", mode="eval").body
        tests.args[0].body.operand = node.test
        return ast.For(ast.Name("_", ast.Store()), self.counted(tests, node.lineno), node.body, node.orelse)

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.AST:
        outer = self.assigned
        self.assigned = outer - {name.id for name in stored_names(node)}
        self.generic_visit(node)
        self.assigned = outer
        node.generators[0].iter = self.counted(self.call("items", node.generators[0].iter, node.lineno), node.lineno)
        return node

    visit_GeneratorExp = visit_ListComp

    def visit_If(self, node: ast.If) -> ast.AST:
        """A search compares the best so far, and sets it and what goes with it."""
        match node.test:
            case ast.Compare(left, [order], [right]) if isinstance(order, ORDERING):
                targets = [name for statement in node.body for name in stored_names(statement)]
                for side in left, right:
                    if same := [name for name in targets if isinstance(side, ast.Name) and name.id == side.id]:
                        self.accumulating.update([side, *same])
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        match node:
            # A variable that is set to itself is neither changed nor used.
            case ast.Assign([ast.Name(target)], ast.Name(source)) if target == source:
                return [node]
            # A search, as an expression.
            case ast.Assign([ast.Name() as best], ast.IfExp(ast.Compare(left, [order], [right]), yes, no)):
                sides, arms = (sorted(map(ast.unparse, pair)) for pair in [(left, right), (yes, no)])
                if isinstance(order, ORDERING) and sides == arms and sides.count(best.id) == 1:
                    self.accumulating.update(it for it in (best, left, right, yes, no) if ast.unparse(it) == best.id)
        if len(node.targets) == 1:
            self.find_updates(node, node.targets[0])
        if same := [it for it in operands(node.value) if ast.unparse(it) == ast.unparse(node.targets[0])]:
            self.accumulating.update([node.targets[0], same[0]])
        self.generic_visit(node)
        return [node, *self.writes(node.targets)]

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        if isinstance(node.op, REDUCING):
            self.accumulating.add(node.target)
        self.find_updates(node, node.target)
        self.generic_visit(node)
        before = [ast.Expr(self.variable(node.target, READ))] if isinstance(node.target, ast.Name) else []
        return [*before, node, *self.writes([node.target])]

    def visit_Name(self, node: ast.Name) -> ast.AST:
        is_traced = isinstance(node.ctx, ast.Load) and (node.id in self.assigned or node.id in self.shared)
        return self.variable(node, READ) if is_traced else node

    def visit_Subscript(self, node: ast.Subscript | ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Del):
            node.value = self.call("watch", node.value, self.kind(node, READ), node.lineno)
        return node

    visit_Attribute = visit_Subscript

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in ITERATING:
            node.args = [self.call("items", argument, node.lineno) for argument in node.args]
        return node


def stored_names(tree: ast.AST) -> list[ast.Name]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]


def operands(value: ast.expr) -> list[ast.expr]:
    """What a sum, a minimum or the like is made of."""
    match value:
        case ast.BinOp(ast.BinOp(op=ast.Add() | ast.Sub()) as left, ast.Add(), right):
            return [*operands(left), right]
        case ast.BinOp(ast.BinOp(op=ast.Add() | ast.Sub()) as left, ast.Sub()):
            return operands(left)
        case ast.BinOp(left, ast.Sub()):
            return [left]
        case ast.BinOp(left, operator, right) if isinstance(operator, REDUCING):
            return [left, right]
        # The generator's name for an operator that it passes to a fold. Only the fold's values can check that.
        case ast.Call(ast.Name("min" | "max" | "combine"), arguments):
            return arguments
    return []


def attempt(function: Callable[..., object], *arguments: object) -> None:
    with suppress(Exception):
        function(*arguments)


def check(argument: str) -> str:
    path, _, lines = argument.rpartition(":")
    claims = {int(line.rstrip("+*")): line for line in lines.split(",")}
    with open(path, encoding="utf-8") as file:
        source = file.read()
    declarations = [line.split(None, 1) for line in source.splitlines() if "global " in line or "nonlocal " in line]
    rewriter = Rewriter(claims, {name for _, names in declarations for name in names.split(", ")})
    tree = ast.parse(source)
    # Rewriting is slow, and the statements that only make data need none.
    for at, statement in enumerate(tree.body):
        if hasattr(statement, "body") or statement.lineno in claims:
            tree.body[at] = ast.fix_missing_locations(
                ast.If(ast.Constant(True), as_block(rewriter.visit(statement)), [])
            )
    tracer = Tracer(claims)
    namespace = {"tracer": tracer, "attempt": attempt, "NAN": float("nan"), "print": lambda *_, **__: None}
    attempt(exec, compile(tree, path, "exec"), namespace)
    return tracer.conflicts[0] if tracer.conflicts else ""


def as_block(code: ast.stmt | list[ast.stmt]) -> list[ast.stmt]:
    return code if isinstance(code, list) else [code]


for argument in sys.argv[1:]:
    print(check(argument), flush=True)
