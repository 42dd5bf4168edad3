"""Descriptors and metaclasses see every access, whenever they arrive and however often the line has run."""

from typing import Any


class Counted:
    """Has no __get__."""

    calls = 0

    def __set__(self, instance: Any, value: int) -> None:
        self.calls += 1


class Doubled(property):
    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return 2 * super().__get__(instance, owner)


class Base:
    pass


class Derived(Base):
    pass


def exercise(record: Any) -> Any:
    for i in range(100):
        record.level = i
    return [getattr(record, "size", 0) and record.size for _ in range(100)][-1]


base: Any = Base
exercise(Derived())
base.level = counted = Counted()
base.size = Doubled(lambda self: 21)
print(exercise(Derived()), counted.calls)

# Adding and removing a hook makes the VM work out the class's slots again.
base.__setattr__ = object.__setattr__
del base.__setattr__
print(exercise(type("Late", (Derived,), {})()), counted.calls)


class Plain:
    pass


class Holder:
    size = level = Plain()


plain: Any = Plain
exercise(Holder())
stores: list[int] = []
plain.__set__ = lambda self, instance, value: stores.append(value)
plain.__get__ = lambda self, instance, owner: 5
print(exercise(Holder()), len(stores))


class Meta(type):
    pass


class Greeting(metaclass=Meta):
    word = "hi"


def words() -> set[str]:
    return {Greeting.word for _ in range(100)}


meta: Any = Meta
print(words())
meta.__getattribute__ = lambda cls, name: type.__getattribute__(cls, name).upper()
print(words(), {Greeting.word for _ in range(100)})
del meta.__getattribute__
print(words())
