"""Prints, writes and CSV rows of every kind of value, to files of every kind."""

import csv
import datetime
import os
import tempfile

FLOATS = [0.0, -0.0, 1e-4, 9.9e-5, 0.1, 1 / 3, 1e15, 1e16, 123456789012345680.0, 2.0**-44, 5e-324, float("inf")]
TEXTS = ["", "a", "a,b", 'say "so"', "two\nlines", "é", " x ", "\\"]


def prints(file, n):
    for i in range(n):  # expect: compiled
        print(i, FLOATS[i % 12], TEXTS[i % 8], i > 5, None, (i, "a"), 2**70 * i, file=file)
        print(i / 7, i or 0.5, sep=TEXTS[i % 3], end=None if i % 2 else ";", file=file, flush=i % 900 == 0)
    return n


def writes(file, n):
    total = 0
    for i in range(n):  # expect: compiled
        total += file.write(f"{i}{TEXTS[i % 8]}\n")
    return total


def rows(dialect):
    def write_rows(file, n):
        writer, total = csv.writer(file, **dialect), 0
        for i in range(n):
            total += writer.writerow([i, TEXTS[i % 8], FLOATS[i % 12], None if i % 3 else True])
            total += writer.writerow((TEXTS[i % 8 + (i % 8 == 0)],))
            total += writer.writerow([datetime.date(2020, 1, 1 + i % 28), 1j, b"b"])
        return total

    return write_rows


def check(path, function, **options):
    with open(path, "w", **{"encoding": "utf-8", **options}) as file:
        try:
            result = function(file, 1500)
        except (UnicodeError, csv.Error) as error:
            result = type(error).__name__
        position = file.tell()
    with open(path, "rb") as file:
        print(function.__name__, options, result, position, int.from_bytes(file.read()) % 1000000007)


def many_files(folder):
    files = [open(os.path.join(folder, str(k)), "w") for k in range(11)]  # noqa: SIM115
    for i in range(4000):
        files[i * i % 11].write(f"{i} ")
    for file in files:
        file.close()
    return [os.path.getsize(file.name) for file in files]


def misused(file, **options):
    for i in range(2000):
        print(i, file=file, **options)


with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "out")
    for function in (prints, writes):
        check(path, function)
        check(path, function, newline="\r\n")
        check(path, function, buffering=1)
        for encoding in ("ascii", "latin-1", "utf-16"):
            check(path, function, encoding=encoding)
    for quoting in range(6):
        check(path, rows({"quoting": quoting}), newline="")
    check(path, rows({"delimiter": " ", "lineterminator": "a", "quotechar": "'"}))
    check(path, rows({"escapechar": "\\", "doublequote": False}))
    print(many_files(folder))
    with open(path) as unwritable:
        for options in ({}, {"sep": 1}):
            try:
                misused(unwritable, **options)
            except (OSError, TypeError) as error:
                print(type(error).__name__)
