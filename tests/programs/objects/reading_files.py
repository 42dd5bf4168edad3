"""Loops over the lines of a file, and over the rows of a CSV reader."""

import csv
import io
import os
import tempfile


def tally(file):
    totals = {}
    for line in file:  # expect: compiled
        name, value = line.split(",")
        totals[name] = totals.get(name, 0) + int(value)
        if value.startswith("2500"):
            break
    return totals


def column(rows):
    total = 0
    for row in rows:  # expect: compiled
        total += int(row[1])
    return total


def count(file):
    lines = 0
    try:
        for _ in file:
            lines += 1
    except ValueError as error:
        print(type(error).__name__)
    return lines


with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "data.csv")
    text = "".join(f"{'aé€'[i % 3]},{i}\n" for i in range(6000))
    for encoding, newline in ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\r"):
        with open(path, "w", encoding=encoding, newline=newline) as file:
            file.write(text)
        with open(path, encoding=encoding) as file:
            print(tally(file), repr(next(file)), tally(file), count(file))
        with open(path, encoding=encoding, newline="") as file:
            reader = csv.reader(file)
            print(column(reader), reader.line_num)
    print(count(file), count(io.StringIO(text)))
    with open(path, "w", encoding="utf-16") as file:
        file.write(text)
    with open(path, encoding="utf-16") as file:
        print(count(file))
    with open(path, "wb") as file:
        file.write(b"a,1\n" * 8192 + b"\xff\n")
    with open(path, encoding="utf-8") as file:
        print(count(file))
