"""A file is flushed as soon as the method or the CSV writer that alone holds it is dropped."""

import csv
import os
import tempfile


class Tag:
    def __del__(self):
        print("dropped at", step)


def in_turn(writers, write):
    for number in range(3000):
        write(writers[-1], number)
        if number % 100 == 99:
            writers.pop()


def read_and_drop(file):
    global step
    for step in range(6000):
        if step == 5000:
            file = None
    return file


def tagged(path):
    file = open(path)
    file.tag = Tag()
    return file


with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "numbers")
    for make, write in [
        (lambda file: csv.writer(file), lambda writer, number: writer.writerow([number])),
        (lambda file: file.write, lambda method, number: method(f"{number}\n")),
    ]:
        open(path, "w").close()
        in_turn([make(open(path, "a", newline="")) for _ in range(30)], write)
        with open(path) as file:
            print([int(line) for line in file] == list(range(3000)))
    read_and_drop(tagged(path))
