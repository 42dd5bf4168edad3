"""Instances that lack a field, inherit it, or hold another type in it."""


class Item:
    rate = 2
    seen = 0

    def __init__(self, value):
        self.value = value


class Slotted:
    __slots__ = ("value", "rate", "seen")


class Doubled:
    def __init__(self, value):
        self.half, self.rate, self.seen = value, 1, 0

    @property
    def value(self):
        return self.half * 2

    @value.setter
    def value(self, value):
        self.half = value // 2


class Loud(Item):
    stores = 0

    def __setattr__(self, name, value):
        Loud.stores += 1
        object.__setattr__(self, name, value)


class Lazy:
    def __getattr__(self, name):
        return 3


def grow(items):
    for item in items:  # expect: compiled
        item.value = item.value * item.rate


def mark(items):
    for i, item in enumerate(items):  # expect: compiled
        if i % 3 == 0:
            item.extra = i
        item.seen += 1
        item.later = item.seen


def retype(items):
    for i, item in enumerate(items):  # expect: compiled
        item.value = (item.value, None, "text", i / 2, True, (i, [i]))[i % 6]


def fresh():
    return [Item(i) for i in range(400)]


def slotted(**fields):
    made = Slotted()
    for name, value in fields.items():
        setattr(made, name, value)
    return made


odd_values = [2.5, "ab", [1], (2,), 2**62, 2**80, float("inf"), True, None, 1j]
odd_items = [slotted(value=4, rate=3), slotted(rate=3), Doubled(5), Loud(6), Lazy(), 7, None]
for odd in [Item(value) for value in odd_values] + odd_items:
    items = fresh()
    items[202] = odd
    items[301].rate = 5
    try:
        grow(items)
    except (AttributeError, TypeError) as error:
        print(type(error).__name__, end=" ")
    print([getattr(item, "value", "none") for item in items[201:204] + items[301:302]], Loud.stores)

items = fresh()
del items[350].value
try:
    grow(items)
except AttributeError:
    print(vars(items[349]), vars(items[350]), vars(items[351]))

items = fresh()
for item in items[::2]:
    item.seen = 10
for _ in range(3):
    mark(items)
print([vars(item) for item in items[-4:]], Item.seen)

items = fresh()
retype(items)
print([item.value for item in items[-7:]])
