"""A loop that prints still computes in parallel. Its output, and what an error leaves of it, are as in order."""

import os
import sys
import tempfile
import zlib

DATA = [(i * 2657 + 19) % 88801 for i in range(3000)]


def some(data):
    kept = []
    for i, x in enumerate(data):  # expect: threads parallel
        if x % 500 == 1:
            print(f"{i:5d} {x / 7:.2f} {x > 40000}", (x, -x), str(x), "%x" % x, sep="|", end=";\n")  # noqa: UP031
            kept.append(x)
        elif x % 700 == 2:
            sys.stdout.write(f"é{x!r}\n")
    return kept


def every(data, file):
    line = None
    for x in data:  # expect: threads parallel
        for k in range(x % 3):
            print(k, end=" ", file=file)
        line = f"{x:>8} {x**0.5:.3e}"
        print(line, file=file)
    return line


def running(data):
    total = 0
    for x in data:  # expect: compiled sequential
        total += x
        if x % 900 == 0:
            print(total)


def changing(data):
    out = [0] * len(data)
    holder = {"out": out}
    for i, x in enumerate(data):
        out[i] = x
        if i % 16 == 5:
            print(holder)


def bad_format(data, out, file):
    for i, x in enumerate(data):
        out[i] = x
        print(i, file=file)
        print(f"{x if i != 2000 else -1:c}" if x < 128 or i == 2000 else "-", file=file)


def bad_text(data, out, file):
    names = ["a", "b", "\ud800"]
    for i, x in enumerate(data):
        out[i] = x
        print(i, file=file)
        print("name", names[2 if i == 2000 else x % 2], file=file)


def dividing(data, out, file):
    for i, x in enumerate(data):
        print(i, end=" ", file=file)
        out[i] = x // (i - 2000)
        print(out[i], file=file)


def captured(function, *arguments):
    descriptor, path = tempfile.mkstemp()
    with open(descriptor, "w", encoding="utf-8") as file:
        try:
            print(function(*arguments, file))
        except (ArithmeticError, ValueError) as error:
            print(type(error).__name__)
    with open(path, "rb") as file:
        text = file.read()
    os.remove(path)
    print(len(text), zlib.crc32(text), text[-20:])


print(some(DATA))
captured(every, DATA)
running(DATA)
changing(DATA[:40])
for failing in (bad_format, bad_text, dividing):
    results = [0] * len(DATA)
    captured(failing, DATA, results)
    print(sum(results))
