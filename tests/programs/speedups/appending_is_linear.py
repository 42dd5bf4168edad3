"""Each of these would copy 6 TB if it were quadratic, which would outlast the tests' limit."""

PIECE = "x" * 80
TIMES = 400_000


def augmented():
    s = ""
    for _ in range(TIMES):
        s += PIECE
    return s


def spelled_out():
    s = "é"
    for _ in range(TIMES):
        s = s + PIECE
    return s


def chosen():
    s = ""
    for i in range(TIMES):
        s += PIECE if i % 100 else f"{i}\n"
    return s


for build in augmented, spelled_out, chosen:
    text = build()
    print(len(text), text.count("x"), ascii(text[:3]))
