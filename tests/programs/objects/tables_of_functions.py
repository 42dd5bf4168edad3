"""Calls of functions that come out of dicts, lists and attributes."""

import math
import operator


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


def add(a, b):
    return a + b


def divide(a, b):
    return a // (b - 90)


def scaling(by):
    return lambda a, b: (a * by + b) % 1009


OPERATIONS = {"+": add, "/": divide, "^": operator.xor, "2": scaling(2), "3": scaling(3), "g": math.gcd}


def machine(code, n):
    a = 1
    for i in range(n):  # expect: compiled
        for letter in code:
            a = OPERATIONS[letter](a, i)
    return a


def growing(n):
    steps, a = [add, scaling(5)], 0
    for i in range(n):
        if i % 3 == 0:
            steps.append(scaling(i))
        a = steps[i * 7 % len(steps)](a, i)
    return a


class Gate:
    def __init__(self, work):
        self.work = work


def circuit(gates, n):
    a = 1
    for i in range(n):
        for gate in gates:
            a = gate.work(a, i if i % 2 else i + 0.5)
    return a


class Noisy:
    def __del__(self):
        print("freed")


def holding(things):
    return lambda a: a + len(things)


def dropping(n):
    functions, total = [holding([Noisy()]) for _ in range(3)], 0
    for i in range(n):
        total += functions[i % 3](i)
    return total


attempt(dropping, 200)
attempt(machine, "+^23g+", 200)
attempt(machine, "+/2", 200)
attempt(growing, 200)
attempt(circuit, [Gate(add), Gate(max), Gate(scaling(2))], 100)
attempt(circuit, [Gate(add), Gate(lambda a: a)], 100)
