"""Instances that gain many attributes in compiled code keep them in the order in which they came."""


class Wide:
    def __init__(self, i):
        self.row = [j for j in range(i % 3)]  # noqa: C416
        self.a, self.b, self.c, self.d = 1, 2, 3, 4
        if i % 2:
            self.z, self.y, self.x, self.w = 5, 6, 7, 8
        self.e, self.f = 9, 10


def gain(wide, i):
    if i % 3 == 0:
        wide.w, wide.v, wide.z = 0, 1, 2
    if i % 5 == 0:
        wide.u = 3


def main(n):
    made = []
    for i in range(n):  # expect: compiled
        made.append(Wide(i))
        gain(made[i // 2], i)
    return made


for wide in main(120)[40:62]:
    print(*vars(wide))
