"""Weak references to new instances, and finalisers of what they hold."""

import weakref


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class Bag:
    def __init__(self, x):
        self.x = x

    def __repr__(self):
        return f"Bag{vars(self)}"


class Mortal:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        print("gone", self.name)


def weakly_held(n):
    out = []
    for i in range(n):
        bag = Bag(i)
        reference = weakref.ref(bag)
        out.append(reference() is bag)
        bag = None
        out.append(reference() is None)
    return out


def wrapped_mortals(mortals):
    while mortals:  # expect: compiled
        bag = Bag(mortals.pop())
        print("holding", bag.x.name)
        bag = None
        print("dropped")


def build(n):
    out = []
    for i in range(n):  # expect: compiled
        out.append(Bag(Bag(i)))
    return out


attempt(weakly_held, 3)
wrapped_mortals([Mortal(i) for i in range(3)])
built = build(5)
references = [weakref.ref(bag.x) for bag in built]
del built[1:]
print([reference() is None for reference in references])
