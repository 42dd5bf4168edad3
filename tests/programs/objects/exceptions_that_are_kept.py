"""An `__init__` that keeps its exception somewhere, or goes on in a descriptor."""

from functools import partialmethod

N = 2000


class Box:
    pass


class Boxed(Exception):
    def __init__(self, box):
        box.error = self


class Remembered(Exception):
    def __init__(self):
        global last
        last = self


class Circular(Exception):
    def __init__(self):
        self.me = self


class Base(Exception):
    def set_up(self, a, b):
        self.total = a + b

    __init__ = partialmethod(set_up, b=5)


class Derived(Base):
    total = 0

    def __init__(self, a):
        super().__init__(a)


def boxed():
    same = 0
    for _ in range(N):
        box = Box()
        try:
            raise Boxed(box)
        except Boxed as error:
            same += box.error is error
    return same, box.error.__traceback__ is None


def remembered():
    same = 0
    for _ in range(N):
        try:
            raise Remembered()
        except Remembered as error:
            same += last is error
    return same, last.__traceback__ is None


def circular():
    same = 0
    for _ in range(N):
        try:
            raise Circular()
        except Circular as error:
            same += error.me is error
    return same


def derived():
    total = 0
    for i in range(N):
        try:
            raise Derived(i)
        except Derived as error:
            total += error.total
    return total


print(boxed(), remembered(), circular(), derived())
