"""Templates for `str.format`, padding and partitions, and integers read in other bases."""


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


TEXTS = ["", "7", "-12", "+é", "a,b,,c", "0x1f", "0b101", "zz", " 11 ", "1_0", "-", "7" * 30, "0B1", "-0o7"]


def templates(n):
    out = []
    for i in range(n):  # expect: compiled
        x, name = i / 7, TEXTS[i % 5]
        out.append("{} {:>6.2f}{{{}}}é{:03x}".format(i, x, name, i))  # noqa: UP032
        out.append("{1}{0}{1:<4}|{key:^7}{{}}".format(x, name, key=i))  # noqa: UP032
        out.append("{0!r} {0.real} {1:{0}} {2}".format(i % 5, name, i > 3))  # noqa: UP032
    return out[-9:]


def bad_templates(n, which):
    for i in range(n):
        if i < n - 1:
            continue
        if which == 0:
            "{} {0}".format(i)  # noqa: F525
        elif which == 1:
            "{} {}".format(i)  # noqa: F524
        elif which == 2:
            "{x}".format(y=i)  # noqa: F522, F524
        elif which == 3:
            "{} }".format(i)  # noqa: F521
        else:
            "{:d}".format(i / 2)  # noqa: UP032


def padded(n):
    out = []
    for i in range(n):  # expect: compiled
        text, width = TEXTS[i % 5], i % 7 - 1
        out.append((text.zfill(width), text.ljust(width), text.rjust(width, "é")))
    return out[-35:]


def parted(n, separator):
    out = []
    for i in range(n):  # expect: compiled
        text = TEXTS[i % 5]
        ends = text.startswith(("-", "a,")), text.endswith(("c", "é"))
        out.append(
            (text.partition(separator), text.rpartition(",,"), text.removeprefix("-"), text.removesuffix(""), ends)
        )
    return out[-5:]


def read(text, base):
    try:
        return int(text, base)
    except ValueError:
        return None


def bases(rounds):
    for _ in range(rounds):
        out = []
        for text in TEXTS:
            for base in (2, 8, 10, 16, 36, 0, 1, 37):  # expect: compiled
                out.append(read(text, base))
    return out


attempt(templates, 100)
for which in range(5):
    attempt(bad_templates, 50, which)
attempt(padded, 100)
attempt(parted, 100, ",")
attempt(parted, 100, "")
attempt(bases, 3)
