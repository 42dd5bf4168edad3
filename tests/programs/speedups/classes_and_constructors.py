"""What is remembered about classes is forgotten when they change, and constructors copy what they are given."""
import abc
import collections.abc
import numbers


def often(instance, abstract):
    return {isinstance(instance, abstract) for _ in range(50)}


class Shape(abc.ABC):
    pass


class Square:
    pass


print(often(Square(), Shape), often(1, Shape))
Shape.register(Square)
print(often(Square(), Shape), often(1, Shape))
Shape._abc_registry_clear()
Shape._abc_caches_clear()
print(often(Square(), Shape))
print([often(value, numbers.Rational) for value in (1, 1.5, True)], often([], collections.abc.Sequence))


class Disguised:
    __class__ = property(lambda self: self.claim)


masks = [Disguised(), Disguised()]
masks[0].claim, masks[1].claim = list, set
print([often(mask, collections.abc.Sequence) for mask in masks * 2])


class Moody(abc.ABCMeta):
    def __subclasscheck__(cls, subclass):
        Moody.asked.append(subclass)
        return Moody.asked[0]


class Fickle(metaclass=Moody):
    pass


Moody.asked = [True]
print(often(1, Fickle))
Moody.asked[0] = False
print(often(1, Fickle), len(Moody.asked))


class Answering(type):
    def __getattr__(cls, name):
        return name


class Child(Square):
    pass


print(getattr(Child, "side", None), hasattr(Child, "side"), hasattr(Child, "mro"), getattr(Child, "__name__", None))
Square.side = 2
print(getattr(Child, "side", None), hasattr(Child, "side"), getattr(Answering("A", (), {}), "side", None))


class Backward(list):
    def __iter__(self):
        return reversed(self)

    def keys(self):
        return [0]


source = [1, 2]
copy = list(source)
copy.append(3)
print(source, copy, tuple(source), tuple([]), list(Backward(source)), tuple(Backward(source)), Backward(source))
print(dict(zip("aba", range(3))), dict([(1, 2), "ab"]), dict(Backward([7])), dict([(1, 2)], b=3), dict(enumerate("a")))
for pairs in [[(1, 2, 3)], [1], [([], 1)]]:
    try:
        dict(pairs)
    except (TypeError, ValueError) as error:
        print(type(error).__name__)
