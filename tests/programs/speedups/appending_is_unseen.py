"""A long string may grow in place only if nothing else holds it."""
import sys
import threading

N = 3000


def fresh(letter="a"):
    return letter * N


def show(*texts):
    print([(len(text), text[-3:]) for text in texts])


def aliases(flag):
    s = fresh()
    kept = s
    s += "b"
    show(s, kept)
    kept = s
    s += "c" if flag else "d"
    show(s, kept)
    kept = [s]
    s = s + "e"
    show(s, *kept)
    kept = {s: 1}
    s += "".join([letter for letter in "fg"])
    show(s, *kept)
    kept = iter(s)
    s += "h"
    show(s, "".join(kept))
    kept, s = s, s + "i"
    show(s, kept)
    kept, s = s, s + ("j" if flag else "k")
    show(s, kept)
    s += "l"
    kept = s + "m"
    show(s, kept)
    other = fresh("z")
    s = other + "n"
    show(s, other)
    s = (s if flag else other) + "o"
    show(s, other)
    s += s
    s += s[0]
    show(s, (s := s + "p"), s)


def hashes_and_indexes():
    s = fresh()
    for piece in ["b", "é", "\ud800", "", "\udc00", "😀", "c"]:
        hash(s), s[N // 2]
        s += piece
        copy = "".join(list(s))
        print(len(s), ascii(s[-1]), ascii(s[N:]), s.isascii(), hash(s) == hash(copy), s == copy)


def interned_and_subclasses():
    class Text(str):
        def __radd__(self, other):
            return "reflected"

    s = sys.intern(fresh("q"))
    s += "r"
    show(s, sys.intern(fresh("q")))
    s += Text("s")
    print(s)
    s = Text(fresh())
    s += "t"
    print(type(s).__name__, len(s))
    try:
        s += 1
    except TypeError as error:
        print(error, len(s))


def cells():
    s = fresh()

    def add(piece):
        nonlocal s
        s += piece

    add("b")
    kept = s
    add("c")
    add("d")
    show(s, kept)


def rebound():
    global text
    kept = []

    def swap():
        global text
        kept.append(text)
        text = "short"
        return "b"

    text = fresh()
    text += swap()
    show(text, *kept)


def one_site(a, b):
    a = a + b
    return a


for flag in [True, False] * 3:
    aliases(flag)
hashes_and_indexes()
interned_and_subclasses()
cells()
rebound()
print([one_site(*pair) for pair in [("a", "b"), (1, 2), ([1], [2]), (0.5, 1)] * 3])

text = fresh()
kept = text
text += "b"
text += "c"
show(text, kept)


class Body:
    text += "d"  # noqa: F821


show(text, Body.text)
thread = threading.Thread(target=lambda: (aliases(True), cells()))
thread.start()
thread.join()
