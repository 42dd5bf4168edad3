"""Loops that make strings, some of them parallel."""


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__)


def digest(items):
    return len(items), int.from_bytes(repr(items).encode()) % 1000000007


N = 3000


def labels(n):
    return digest([f"{i:05}:{i / 7:.2f}".replace("0", "o").upper() for i in range(n)])  # expect: threads parallel


def from_one_prefix(n):
    prefix, out = "x" * 600, [""] * n
    for _ in range(3):  # expect: compiled
        prefix += "y" * 200
    for i in range(n):  # expect: threads parallel
        out[i] = prefix + str(i)
    return digest([text[1195:] for text in out])  # expect: threads parallel


def parse(lines):
    out = [0] * len(lines)
    for i, line in enumerate(lines):  # expect: threads parallel
        try:
            out[i] = int(line.split(",")[1])
        except ValueError:
            out[i] = -1
    return digest(out)


def turns_wide(n):
    return digest([f"<{chr(97 + i // 2900 * 200)}{i}>" for i in range(n)])  # expect: threads parallel


def keep_tables(n):
    return digest([{"id": str(i), "word": "ab"[i % 2] * 3} for i in range(n)])  # expect: threads parallel


attempt(labels, N)
attempt(from_one_prefix, N)
attempt(parse, [f"a,{i if i % 5 else 'x'}" for i in range(N)])
attempt(turns_wide, N)
attempt(keep_tables, N)
