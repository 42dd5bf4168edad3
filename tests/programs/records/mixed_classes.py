"""Methods and properties on a list of several classes, one of them rare, and methods that an instance hides."""

from collections import namedtuple
from dataclasses import dataclass


class Shape:
    def __init__(self, size):
        self.size = size

    def grow(self):
        self.size += self.step()

    def step(self):
        return 1

    @property
    def area(self):
        return self.size * self.size


class Circle(Shape):
    def step(self):
        return 2

    @property
    def area(self):
        return 3 * self.size * self.size


class Blob:
    def __init__(self, size):
        self.size = self.area = size

    def grow(self):
        self.area += 5


class Rare(Shape):
    def grow(self):
        self.size = -self.size


@dataclass(frozen=True)
class Fixed:
    size: int

    def scaled(self, factor):
        return self.size * factor


Pair = namedtuple("Pair", "size weight")


def grow(shapes):
    for shape in shapes:  # expect: threads parallel
        shape.grow()


def grow_hidden(shapes):
    for shape in shapes:
        shape.grow()


def area(shapes):
    total = 0
    for shape in shapes:  # expect: threads
        total += shape.area
    return total


def copy_sizes(shapes, sources, scale):
    for shape, source in zip(shapes, sources):  # expect: threads parallel
        shape.size = source.size + scale.scaled(2)


class Impostor:
    __class__ = Circle


def census(shapes, kind):
    count = 0
    for shape in shapes:  # expect: compiled
        count += isinstance(shape, kind) + 10000 * isinstance(shape, (Blob, Rare))
    return count


def reset(things):
    for thing in things:
        thing.size = 0


shapes = [(Shape, Circle, Blob)[i % 3](i) for i in range(2000)]
shapes[1234] = Rare(9)
grow(shapes)
print(area(shapes))
Shape.step = lambda self: 10
shapes[5].__class__ = Rare
grow(shapes)
print(area(shapes))

print(census(shapes, Shape), census(shapes, Circle), census([*shapes, Impostor(), 3, None], Circle))

shapes[1500].step = lambda: 1000
shapes[1600].grow = lambda: None
grow_hidden(shapes)
print(area(shapes))

sources = [Fixed(i) if i % 2 else Pair(i, 1) for i in range(2000)]
copy_sizes(shapes, sources, Fixed(4))
print(area(shapes))
for source in sources[:2]:
    things = [Shape(1) for _ in range(300)] + [source, Shape(1)]
    try:
        reset(things)
    except AttributeError as error:
        print(type(error).__name__, [thing.size for thing in things[-3:]])
