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


def by_name(rows):
    totals = {}
    for row in rows:
        totals[row["name"]] = totals.get(row["name"], 0) + len(row["value"] or "") + len(row.get(None, []))
    return totals


class Loud:
    def __str__(self):
        return f"after {written}"


def write_rows(writer):
    global written
    for i in range(5000):  # expect: compiled
        written += writer.writerow([f"k{i % 3}", "" if i % 7 else i / 4] if i % 1000 else ['a,"b"', None, True, i])
    for i in range(3000):
        written += writer.writerow(("loud", Loud() if i % 1500 == 1499 else i))
    writer.writerow(["short"])


def firsts(sources):
    return [next(source, None) for source in sources]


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
    with open(path, "w", newline="") as file:
        written = 0
        write_rows(csv.writer(file))
    with open(path, newline="") as file:
        print(written, by_name(csv.DictReader(file, ["name", "value"])))
    with open(path, "w") as file:
        for number in range(3000):  # expect: compiled
            file.write(f"{number}\n")
    print(os.path.getsize(path))
    print(len(firsts([iter({1: 2}), iter(set())] * 2000)))
    try:
        firsts([iter({1: 2})] * 4000 + [{1: 2}.keys()])
    except TypeError:
        print("a view is no iterator")
    with open(path, "wb") as file:
        file.write(b"a,1\n" * 8192 + b"\xff\n")
    with open(path, encoding="utf-8") as file:
        print(count(file))
