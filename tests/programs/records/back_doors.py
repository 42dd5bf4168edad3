"""A field that a loop also reaches by a name, a dict, a second descriptor or the host."""


class Body:
    def __init__(self, x):
        self.x = x

    def pull(self, others):
        for other in others:  # expect: compiled
            self.x += other.x % 7
            other.x += self.x % 5

    def __repr__(self):
        return f"<{self.x}>"


class Slotted:
    __slots__ = ("x",)

    def __init__(self, x):
        self.x = x


Slotted.alias = Slotted.x


def bodies(kind=Body):
    return [kind(i) for i in range(300)]


def show(bs, *more):
    print(sum(b.x * (i % 13) for i, b in enumerate(bs)), *more)


def through_dict(bs, attributes):
    total = 0
    for b in bs:
        b.x += 1
        total += attributes["x"]
        attributes["x"] += 2
    return total


def through_view(bs, values):
    total = 0
    for b in bs:
        b.x += 1
        total += max(values)
    return total


def through_own_dict(bs):
    total = 0
    for b in bs:
        b.x += 1
        total += b.__dict__["x"]
        b.__dict__["x"] += 2
        total += b.x + vars(b)["x"]
    return total


def through_alias(bs):
    total = 0
    for b in bs:
        b.x += 1
        total += b.alias
        b.alias += 2
        total += b.x
    return total


def through_text(bs):
    texts = []
    for b in bs:
        b.x += 1
        texts.append(f"{b} {[b]}" + "{.x}".format(b))  # noqa: UP032
    return texts[-2:]


def through_keys(bs, index, chosen):
    total = 0
    for i, b in enumerate(bs):  # expect: compiled
        b.x += 1
        index[i * 7 % 300].x += b.x % 3
        total += chosen.x + (b is chosen) + (b in bs[:3]) + (index[i] is b)
    return total


bs = bodies()
bs[100].pull(bs)
show(bs)
bs = bodies()
show(bs, through_dict(bs, vars(bs[100])))
bs = bodies()
show(bs, through_view(bs, vars(bs[100]).values()))
bs = bodies()
bs[200].__dict__ = bs[100].__dict__
bs[0].pull(bs)
show(bs)
bs[100].pull(bs)
show(bs)
bs = bodies()
show(bs, through_own_dict(bs))
bs = bodies(Slotted)
show(bs, through_alias(bs))
Body.pull(bs[100], bs)
show(bs)
for kind in Body, Slotted:
    bs = bodies(kind)
    show(bs, through_keys(bs, dict(enumerate(bs)), bs[100]))
bs = bodies()
show(bs, through_text(bs))

x = 1
bs = bodies()
bs[100].__dict__ = globals()
for b in bs:
    b.x += x
    x += 1
show(bs, x)
