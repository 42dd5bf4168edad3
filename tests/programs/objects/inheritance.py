"""`super()` in a diamond, with class methods and setters."""


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class Base:
    def __init__(self, x):
        self.trail = [x]

    def step(self):
        return 1

    @classmethod
    def name(cls):
        return cls.__name__

    @property
    def level(self):
        return self.trail[0]

    @level.setter
    def level(self, value):
        if value > 40:
            raise ValueError(value)
        self.trail[0] = value
        return "ignored"


class Left(Base):
    def __init__(self, x):
        super().__init__(x + 1)
        self.trail.append(10)

    def step(self):
        return super().step() * 2


class Right(Base):
    def __init__(self, x):
        super().__init__(x * 2)
        self.trail.append(20)

    def step(self):
        return super().step() + 5

    @classmethod
    def name(cls):
        return "right " + super().name()


class Both(Left, Right):
    def skip(self):
        return super(Left, self).step(), super().level


def diamonds(kinds):
    out = []
    for i, kind in enumerate(kinds):  # expect: compiled
        it = kind(i)
        it.level += 3
        out.append((it.trail, it.step(), it.name(), Both(i).skip()))
    return out


def wrong_self(things):
    return [Left.step(thing) for thing in things]  # expect: compiled


attempt(diamonds, [Left, Both, Right, Base] * 2)
attempt(diamonds, [Both] * 30)
attempt(wrong_self, [Left(1), Both(1), Left(1), Right(1)])
attempt(wrong_self, [Right(1)] * 3)
