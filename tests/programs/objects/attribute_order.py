"""Which attributes a new instance has, and in what order."""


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


def orders(n):
    out = []
    for i in range(n):  # expect: compiled
        bag = Bag(i)
        if i % 2:
            bag.a, bag.b = 1, 2
        else:
            bag.b, bag.a = 3, 4
        out.append(bag)
    return out


def orders_after_escape(n):
    out = []
    for i in range(n):  # expect: compiled
        out.append(Bag(i))
        bag = out[-1]
        if i % 3 == 0:
            bag.a = 1
        bag.b = 2
        if i % 3 == 1:
            bag.a = 3
        if i % 4 == 3:
            out[i - 1].c = i
    return out


def deletions(n):
    out = []
    for i in range(n):
        bag = Bag(i)
        bag.y = i
        if i % 2:
            del bag.x
        out.append((hasattr(bag, "x"), getattr(bag, "x", None), bag))
        bag.x = -i
    return out


def missing(n):
    total = 0
    for i in range(n):  # expect: compiled
        bag = Bag(i)
        if i < 5:
            bag.y = i
        total += bag.y
    return total


attempt(orders, 5)
attempt(orders_after_escape, 9)
attempt(deletions, 4)
attempt(missing, 8)


class Greeter:
    size = 1

    def __init__(self, i):
        if i % 2:
            self.greet = abs
        if i % 3 == 0:
            self.size = i

    def greet(self, x):
        return x

    def __len__(self):
        return 4


def shadows(n):
    kept, out = [], []
    for i in range(n):  # expect: compiled
        g = Greeter(i)
        g.__len__ = 7
        out.append((g.greet(-i), g.size, len(g)))
        kept.append(g)
    for g in kept:  # expect: compiled
        out.append((g.greet(-1), g.size, len(g)))
    return out, [list(vars(g)) for g in kept]


def change_class(n):
    out = []
    for i in range(n):  # expect: compiled
        g = Bag(i)
        if i % 2:
            g.__class__ = Greeter
        out.append((type(g).__name__, isinstance(g, Bag), g.__dict__))
    return out


attempt(shadows, 7)
attempt(change_class, 4)
