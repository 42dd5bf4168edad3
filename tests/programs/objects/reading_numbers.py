"""`int` and `float` of text."""


def attempt(function, *arguments):
    try:
        print(function.__name__, ascii(function(*arguments)))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, type(error.__context__).__name__, places)


TEXTS = [
    "0",
    "-0",
    "+5",
    " 7\n",
    "\x0b7",
    "7\x1c",
    "1_0",
    "_1",
    "",
    " ",
    "-",
    "+-1",
    "- 1",
    "007",
    "0x1",
    "1.",
    ".5",
    ".",
]
TEXTS += [
    "1e3",
    "1e",
    "e1",
    "1E+400",
    "-1e-400",
    "-0.0",
    "5e-324",
    "-5e-324",
    "inf",
    "-Infinity",
    "infinit",
    "nan",
    "-NaN",
]
TEXTS += ["9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775807", "1\0", "1 2"]
TEXTS += ["0" * 70 + "1", "9" * 30 + "x", "2.2250738585072011e-308", "1" + "0" * 400, "1f", "nan(1)"]


def read_ints(texts):
    out = []
    for text in texts:  # expect: compiled
        try:
            number = int(text)
        except ValueError:
            number = None
        out.append(number)
    return out


def read_floats(texts):
    out = []
    for text in texts:  # expect: compiled
        try:
            number = float(text)
        except ValueError:
            number = None
        out.append(number)
    return out


for texts in TEXTS, TEXTS + ["٣", "\xa01", "²", "１.５"]:
    attempt(read_ints, texts * 2)
    attempt(read_floats, texts * 2)
