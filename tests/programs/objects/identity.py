"""New instances that have several names, or hold each other."""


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


def aliases(n):
    out, last = [], Bag(0)
    for i in range(n):
        a = Bag(i)
        b = a if i % 2 else Bag(i)
        c = last if i % 3 else b
        b.x += 10
        c.x += 100
        out.append((a is b, a == b, c is not a, a.x, b.x, c.x, id(a) == id(b), a in [b, c]))
        last = a
    return out


def rings(n):
    out = []
    for i in range(n):  # expect: compiled
        a, b = Bag(i), Bag(-i)
        a.other, b.other, a.me, b.pair = b, a, a, (a, b)
        out.append(a)
    return [(a.other.other is a, a.me is a, a.other.pair[0] is a, a.other.x) for a in out]  # expect: compiled


def captured(n):
    out = []
    for i in range(n):
        bag = Bag(i)

        def bump(bag=bag):
            bag.x += 1

        bump()
        show = bag.__repr__
        bump()
        out.append((bag.x, sum(bag.x for _ in range(2)), show()))
    return out


def chain(n):
    head = None
    for i in range(n):  # expect: compiled
        node = Bag(i)
        node.next = head
        head = node
    return head


attempt(aliases, 7)
attempt(rings, 4)
attempt(captured, 3)
attempt(chain, 4)
