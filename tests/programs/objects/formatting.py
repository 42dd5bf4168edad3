"""The corners of format specifications."""


def attempt(function, *arguments):
    try:
        print(function.__name__, ascii(function(*arguments)))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, type(error.__context__).__name__, places)


INTS = [0, -1, 7, 999, 1000, -1234567, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.5, 1.5, 2.5, 0.125, -0.004, 999.9996, 1e15, 1e16, 1e22, 1e-5, 5e-324, 1.7e308, 2.675, 123456.789]
FLOATS += [float("inf"), float("-inf"), float("nan")]


def format_ints(xs):
    return [f"{x}|{x:5}|{x:<5}|{x:^6}|{x:*=+8}|{x:05}|{x: d}|{x:,}|{x:12,d}|{x:x}|{x:08b}|{x:.1f}|{x:e}" for x in xs]


def format_ints_oddly(xs):
    return [
        f"{x:0}|{x:00}|{x:0<5}|{x:0>9,}|{x:09,}|{x:<05}|{x:#x}|{x:_}|{x!r:5}|{x!s:.2}|{x:-}|{x:=5}|{x:<<3}" for x in xs
    ]


def format_floats(xs):
    return [
        f"{x}|{x:9}|{x:.0f}|{x:.2f}|{x:+f}|{x:010.3f}|{x:,.1f}|{x:,}|{x:.0e}|{x: e}|{x:^12.3e}|{x:.19f}" for x in xs
    ]


def format_floats_oddly(xs):
    return [f"{x:08}|{x:+}|{x:,e}|{x:.30f}|{x:.20e}|{x:.3}|{x:g}|{x:z.1f}|{x:.1%}|{x:=9}|{x:.0}|{x:#.0f}" for x in xs]


def format_texts(xs):
    return [f"{x}|{x:4}|{x:>4}|{x:.^5}|{x:.1}|{x:3.0s}|{x:04}|{x:0>4}|{x!r}|{x!a:8}|{x:é<3}" for x in xs]


def format_others(xs):
    return [(f"{x}", str(x), repr(x), f"{x!s:>6}", format(x), f"{x=}") for x in xs]  # expect: compiled


def format_as_int(xs):
    return [f"{x:3d}" for x in xs]  # expect: compiled


def format_wide(xs):
    return [f"{x:6}" for x in xs]  # expect: compiled


attempt(format_ints, INTS)
attempt(format_ints, [True, False, 2**64 - 1, 2**70])
attempt(format_ints_oddly, INTS)
attempt(format_floats, FLOATS)
attempt(format_floats, [1, 2.5, -3, 0.0])
attempt(format_floats_oddly, FLOATS)
attempt(format_texts, ["", "a", "abcdef", "it's"])
attempt(format_texts, ["é", "😀😀"])
for xs in INTS, FLOATS, [True, False], [None, 1], [1, 2.0], ["a", "b'"], [(1, 2)] * 2:
    attempt(format_others, xs)
    attempt(format_as_int, xs)
    attempt(format_wide, xs)
