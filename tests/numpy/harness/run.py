"""Runs one suite on the Python that runs this file.

run.py show SUITE      prints a line for each case, for scripts/numpy-oracle to compare
run.py record SUITE    writes records/SUITE.txt, and must run on real NumPy
run.py check SUITE     compares with that record
run.py coverage        lists the public names that are in no record

A line of a record has a name, its number of cases, a digest of all that is exact in them, and one number for each
inexact array.
"""

import hashlib
import importlib
import json
import math
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent.parent
RECORDS = FOLDER / "records"
COVERED = ["numpy", "numpy.linalg", "numpy.fft", "numpy.random"]


def main():
    match sys.argv[1:]:
        case ["show", suite]:
            run(suite, show)
        case ["record", suite]:
            record(suite)
        case ["check", suite]:
            fail_on(check(suite), f"`scripts/numpy-oracle {suite}` shows the cases that differ.")
        case ["coverage"]:
            fail_on(uncovered(), "These names are in no recorded suite.")
        case _:
            sys.exit(__doc__)


def fail_on(faults, advice):
    if faults:
        print("\n".join([*faults, advice]))
        sys.exit(1)


def run(suite, report):
    # Last, so that a suite may share its name with a standard module.
    sys.path.append(str(FOLDER))
    importlib.import_module("cases").report = report
    path = FOLDER / f"{suite}.py"
    exec(compile(path.read_text("utf-8"), path, "exec"), {"__name__": "__main__", "__file__": str(path)})


def show(name, label, text, inexact):
    label = label() if callable(label) else label
    print(f"{name}\t{str(label)!a}\t{text}\t{json.dumps(inexact) if inexact else '[]'}", flush=True)


def summarise(suite):
    """By name: the count and digest of the cases, and the fingerprints of their inexact arrays."""
    found = {}

    def report(name, label, text, inexact):
        texts, fingerprints = found.setdefault(name, ([], []))
        texts.append(text)
        fingerprints.extend(fingerprint(*array) for array in inexact)

    run(suite, report)
    return {
        name: (f"{len(texts)} {hashlib.sha256('\n'.join(texts).encode()).hexdigest()[:12]}", fingerprints)
        for name, (texts, fingerprints) in found.items()
    }


def fingerprint(tolerance, floor, width, numbers):
    """A number that depends on all of `numbers`, and how far it can move while they stay within the tolerance."""
    terms = []
    for start in range(0, len(numbers), width):
        group = numbers[start : start + width]
        scale = max(floor, *map(abs, group))
        # Uneven weights tell a permutation from the original.
        terms += [x / scale * (0.25 + i * 0.618034 % 0.75) for i, x in enumerate(group, start)]
        terms.append(math.log(scale) * (0.25 + start * 0.414214 % 0.75))
    return math.fsum(terms), 2 * len(terms) * tolerance + 1e-15 * math.fsum(map(abs, terms))


def record(suite):
    lines = []
    for name, (digest, fingerprints) in sorted(summarise(suite).items()):
        numbers = [repr(round(x, 1 - math.floor(math.log10(slack or 1)))) for x, slack in fingerprints]
        lines.append(" ".join([name, digest, *numbers]) + "\n")
    (RECORDS / f"{suite}.txt").write_text("".join(lines))


def read_record(path):
    rows = map(str.split, path.read_text().splitlines())
    return {name: (f"{count} {digest}", list(map(float, numbers))) for name, count, digest, *numbers in rows}


def check(suite):
    expected, found = read_record(RECORDS / f"{suite}.txt"), summarise(suite)
    faults = [f"{name} is in only one of the suite and its record" for name in sorted(expected.keys() ^ found.keys())]
    for name in sorted(expected.keys() & found.keys()):
        (digest, numbers), (our_digest, ours) = expected[name], found[name]
        if digest != our_digest:
            faults.append(f"{name} differs from NumPy")
        elif any(abs(x - y) > slack for x, (y, slack) in zip(numbers, ours, strict=True)):
            faults.append(f"{name} is out of tolerance")
    return faults


def uncovered():
    tested = {name for path in RECORDS.glob("*.txt") for name in read_record(path)}
    # A case of `random.Generator.normal` covers `random.Generator` and `random` too.
    tested |= {name.rsplit(".", depth)[0] for name in tested for depth in (1, 2, 3)}
    modules = map(importlib.import_module, COVERED)
    names = [f"{module.__name__}.{name}".removeprefix("numpy.") for module in modules for name in module.__all__]
    return sorted(name for name in names if name not in tested and not name.startswith("_"))


main()
