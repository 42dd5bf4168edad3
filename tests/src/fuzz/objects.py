"""Fuzzes compiled instances, tables, strings and handlers with programs from the grammar in objects.txt.

Each program must print the same compiled, and in stress mode, as in the interpreter or in CPython. One that does not is
shrunk and saved, with the command that repeats it in a comment at its end.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
END = "<<< end of program >>>\n"
BATCH = 25
DEEPEST = 11
KEPT_OF_FEW = 3


@dataclass
class Rule:
    mode: str
    alternatives: list[str]


def read_grammar() -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    rule = Rule("", [])
    for line in (HERE / "objects.txt").read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[(\w+) ?(once|few)?\]", line):
            rule = rules[heading[1]] = Rule(heading[2], [])
        elif line.startswith(" "):
            rule.alternatives[-1] += "\n" + line[4:]
        elif line and not line.startswith("#"):
            rule.alternatives.append(line)
    return rules


def generate(rules: dict[str, Rule], seed: int) -> str:
    chance = random.Random(seed)

    def choices_of(rule: Rule) -> list[str]:
        count = {"once": 1, "few": KEPT_OF_FEW}.get(rule.mode)
        return chance.sample(rule.alternatives, count) if count else rule.alternatives

    choices = {name: choices_of(rule) for name, rule in rules.items()}

    def expand(name: str, depth: int) -> str:
        is_deep = depth > DEEPEST and rules[name].mode != "once"
        text = rules[name].alternatives[0] if is_deep else chance.choice(choices[name])
        return "\n".join(expand_line(line, depth + 1) for line in text.split("\n"))

    def expand_line(line: str, depth: int) -> str:
        indent = "\n" + " " * (len(line) - len(line.lstrip()))
        return re.sub(r"\$(\w+)", lambda use: expand(use[1], depth).replace("\n", indent), line)

    return expand("program", 0) + "\n"


@dataclass
class Setup:
    command: list[str]
    stress: int | None = None

    def variables(self) -> dict[str, str]:
        return {"PYP_STRICT": "1"} | ({} if self.stress is None else {"PYP_STRESS": str(self.stress)})

    def run(self, programs: list[Path]) -> list[str]:
        """What each prints. After a crash, the rest run in a new process."""
        outputs: list[str] = []
        while rest := programs[len(outputs) :]:
            command = [*self.command, str(HERE / "driver.py"), *map(str, rest)]
            environment = {**os.environ, "PYTHONUTF8": "1", **self.variables()}
            done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", errors="replace")
            *whole, last = done.stdout.split(END)
            outputs += whole
            if len(whole) < len(rest):
                outputs.append(f"{last}\nended with status {done.returncode}: {done.stderr}")
        return outputs

    def __str__(self) -> str:
        return " ".join([*(f"{name}={value}" for name, value in self.variables().items()), *self.command])


def shrink(program: Path, reference: Setup, setup: Setup) -> None:
    """Drops each line of `work` in turn, with the block under it, for as long as the two still differ."""
    lines = program.read_text(encoding="utf-8").splitlines(keepends=True)
    first, last = (index for index, line in enumerate(lines) if line.startswith(("def work(", "def show(")))
    for start in range(last - 1, first, -1):
        indent, stop = len(lines[start]) - len(lines[start].lstrip()), start + 1
        while lines[stop].startswith(" " * (indent + 1)):
            stop += 1
        fewer = lines[:start] + lines[stop:]
        try:
            compile("".join(fewer), program, "exec")
        except SyntaxError:
            continue
        program.write_text("".join(fewer), encoding="utf-8")
        (expected,) = reference.run([program])
        if "ended with status" not in expected and [expected] != setup.run([program]):
            lines = fewer
    program.write_text("".join(lines) + f"# {setup} {HERE / 'driver.py'} {program}\n", encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pyp", default="target/release/pyp", help="the binary to test")
    parser.add_argument("--cpython", help="compare with this CPython 3.14, and not with pyp's interpreter")
    parser.add_argument("--seed", type=int, default=0, help="of the first program; each next one has the next")
    parser.add_argument("--programs", type=int, default=100)
    parser.add_argument("--failures", type=Path, default=Path("target/fuzz"), help="where to save them")
    parser.add_argument("--no-shrink", action="store_true")
    options = parser.parse_args()

    rules, failures = read_grammar(), 0
    reference = Setup([options.cpython] if options.cpython else [options.pyp, "--backend=interpreter"])
    seeds = range(options.seed, options.seed + options.programs)
    for first in range(0, len(seeds), BATCH):
        with tempfile.TemporaryDirectory() as folder:
            programs = []
            for seed in seeds[first : first + BATCH]:
                programs.append(Path(folder, f"objects_{seed}.py"))
                programs[-1].write_text(generate(rules, seed), encoding="utf-8")
            expected = dict(zip(programs, reference.run(programs), strict=True))
            stressed = Setup([options.pyp, "--backend=native"], stress=1 + seeds[first] // BATCH % 20)
            for setup in Setup([options.pyp, "--backend=threads"]), stressed, Setup([options.pyp]):
                outputs = zip(programs, setup.run(programs), strict=True)
                for program in [program for program, output in outputs if output != expected[program]]:
                    programs.remove(program)
                    options.failures.mkdir(parents=True, exist_ok=True)
                    saved = options.failures / program.name
                    saved.write_bytes(program.read_bytes())
                    if not options.no_shrink:
                        shrink(saved, reference, setup)
                    print(f"{saved} differs under {setup}", flush=True)
                    failures += 1
    print(f"{failures} of {len(seeds)} programs failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
