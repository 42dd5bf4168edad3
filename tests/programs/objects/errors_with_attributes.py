"""Exceptions whose `__init__` sets attributes, raised and caught in compiled code."""


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class Short(ValueError):
    hint = 3

    def __init__(self, need, *, scale=1):
        super().__init__(f"need {need}", 100 // (need - 77))
        self.need = need * scale


class Shorter(Short):
    def __init__(self, need):
        super().__init__(need, scale=2)
        self.more = [need]


class Quiet(Exception):
    def __init__(self, code):
        self.code = code


def withdraw(i):
    if i % 3 == 0:
        raise Short(i, scale=5)
    if i % 5 == 0:
        raise Shorter(i)
    if i % 7 == 0:
        raise Quiet(i)
    return i


def catching(n):
    total = 0
    for i in range(n):  # expect: compiled
        try:
            total += withdraw(i)
        except Short as error:
            total -= error.need + error.hint + error.args[1]
        except Quiet as error:
            total += error.code * error.args[0]
    return total


def keeping(n):
    kept = []
    for i in range(n):
        try:
            withdraw(i)
        except (Short, Quiet) as error:
            kept.append(error if i > 60 else str(error))
    return kept[-9:], vars(kept[-1]), kept[-1].__traceback__.tb_next.tb_frame.f_code.co_name


def passing_on(n):
    for i in range(n):
        try:
            withdraw(i * 3 if i < n - 1 else 7)
        except Short as error:
            if error.need > 1000:
                raise


def failing_to_make(n):
    total = 0
    for i in range(n):
        try:
            raise Short(i)
        except ValueError as error:
            total += error.need
    return total


attempt(catching, 200)
attempt(keeping, 100)
attempt(passing_on, 60)
attempt(passing_on, 100)
attempt(failing_to_make, 100)
