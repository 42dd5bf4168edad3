"""Tables of numbers as text: loadtxt, genfromtxt, savetxt and fromstring."""

import bz2
import gzip
import io
import lzma
import os
import random
import tempfile
from pathlib import Path

import numpy as np
from cases import COMMON, DTYPES, array, arrays, call, case

folder = tempfile.TemporaryDirectory()
os.chdir(folder.name)
pick = random.Random(2).choice

TABLE = "# x, y, é\n1.5,2,3\n\n4,5e3,-6 # a note\n7, 8 ,nan\n"
for name, data, options in [
    ("plain.csv", TABLE.encode(), {}),
    ("crlf.csv", TABLE.replace("\n", "\r\n").encode(), {}),
    ("cr.csv", TABLE.replace("\n", "\r").encode(), {}),
    ("unended.csv", TABLE.rstrip().encode(), {}),
    ("bom.csv", TABLE.encode("utf-8-sig"), {"encoding": "utf-8-sig"}),
    ("surprise_bom.csv", TABLE.encode("utf-8-sig"), {"encoding": "utf-8"}),
    ("wide.csv", TABLE.encode("utf-16"), {"encoding": "utf-16"}),
    ("latin.csv", TABLE.encode("latin1"), {"encoding": "latin1"}),
    ("packed.csv.gz", gzip.compress(TABLE.encode()), {}),
    ("packed.csv.bz2", bz2.compress(TABLE.encode()), {}),
    ("packed.csv.xz", lzma.compress(TABLE.encode()), {}),
    ("empty.csv", b"", {}),
]:
    Path(name).write_bytes(data)
    for reader in ["loadtxt", "genfromtxt"]:
        call(reader, name, delimiter=",", **options)
for reader in ["loadtxt", "genfromtxt"]:
    for source in [Path("plain.csv"), "packed.csv", "absent.csv", TABLE.split("\n"), io.BytesIO(TABLE.encode())]:
        call(reader, source, delimiter=",")
    call(reader, (f"{i} {i * i}" for i in range(5000)), dtype=int)
    call(reader, "latin.csv", encoding="utf-8", message=False)
    call(reader, 5, message=False)
    for lines in [["1"], ["1 2"], ["1", "2"], ["1 2", "3 4"], []]:
        for ndmin in range(4):
            call(reader, lines, ndmin=ndmin)
            call(reader, lines, ndmin=ndmin, unpack=True, usecols=[0, -1])

    def in_blocks():
        with open("plain.csv", encoding="utf-8") as file:
            file.readline()
            return getattr(np, reader)(file, delimiter=",", max_rows=1), file.read()

    case(reader, "leaves the rest of the file", in_blocks)

FIELDS = """0 1 -1 +7 -0 255 256 -129 1.0 1.5 .5 5. 1e3 1E-400 1e999 70000 nan -inf Infinity 1_0 0x10 1d3 ٣ True x 1+2j
    (1-2j) 1+-2j 2j j 1+j 2J nan+infj 18446744073709551615 9223372036854775808 0.1000000000000000055511""".split()
for dtype in DTYPES:
    # NumPy leaves float16 to Python's more lenient parser.
    for field in FIELDS[:15] if dtype == "float16" else [*FIELDS, "", " 4\xa0"]:
        call("loadtxt", [f"1,{field}"], dtype, delimiter=",")
for dtype in ["bool", "int32", "int64", "float32", "complex128", None]:
    for field in ["1", "1.5", "2j", "True", "nan"] + ["", "x"] * (dtype is not None):
        call("genfromtxt", [f"{field},{field}", f",{field}"], dtype, delimiter=",")

PIECES = [
    "1",
    "2.5",
    "-3",
    "4",
    "5",
    "6",
    "",
    " 7",
    "8 ",
    '"9"',
    '"1"0',
    '" 2 "',
    '"3',
    '"a""b"',
    '"1,2"',
    "#",
    "%",
    "x",
]
for _ in range(300):
    delimiter, width = pick([None, ",", ",", "\t", " "]), pick([1, 2, 3])
    pieces = PIECES[: pick([6, 6, 9, 12, 18])]
    lines = [
        (delimiter or pick([" ", " \t "])).join(pick(pieces) for _ in range(width + pick([0] * 12 + [1])))
        + pick(["", "\n", "\n", "\r\n", " # z\n", "//\n"][: pick([4, 4, 6])])
        for _ in range(pick([1, 2, 4]))
    ]
    lines.insert(pick([0, 1, 9]), pick(["", "\n", "# c\n", lines[0], lines[0], lines[0], "  \n", " # c"]))
    common = {"delimiter": delimiter, "usecols": pick([None, None, None, 0, (1, 0), [-1]])}
    comments, quotechar = pick([("#", None), ("#", '"'), (None, '"'), (["#", "//"], None), ("%", None)])
    call("loadtxt", lines, comments=comments, quotechar=quotechar, skiprows=pick([0, 0, 1]), **common)
    call("loadtxt", lines, quotechar='"', max_rows=pick([0, 1, 2, 9]), converters=len, **common)
    extra = pick([{}, {"skip_header": 1}, {"skip_footer": 1}, {"max_rows": 2}, {"filling_values": 0}, {"loose": False}])
    call("genfromtxt", lines, invalid_raise=pick([True, False]), **common, **extra)
    Path("drawn.txt").write_text("\n".join(line.rstrip("\n") for line in lines), newline="")
    for reader, options in [("loadtxt", common), ("genfromtxt", common | extra)]:
        case(reader, f"file of {lines} {options}", lambda: getattr(np, reader)("drawn.txt", **options))

LINES = ["1,2,3", "4,,N/A", "7,8,9"]
for options in [
    {"converters": lambda s: float(s) if s.isdigit() else -1},
    {"converters": {1: lambda s: s or "0", -1: len}},
    {"converters": {2: len, 1: float}, "usecols": (0, 2)},
    {"converters": lambda s: isinstance(s, bytes), "encoding": "bytes"},
    {"converters": {1: float}},
    {"converters": {5: float}},
    {"converters": {"a": float}},
    {"converters": {0: 3}},
    {"converters": 3},
    {"usecols": 3},
    {"usecols": [0.5]},
    {"usecols": np.array([0])},
    {"usecols": []},
    {"skiprows": -1},
    {"skiprows": 1.0},
    {"skiprows": 9},
    {"max_rows": -1},
    {"comments": ""},
    {"comments": ","},
    {"comments": ["#", ","]},
    {"comments": "//", "quotechar": '"'},
    {"quotechar": "#"},
    {"quotechar": ","},
    {"delimiter": ", "},
    {"delimiter": ""},
    {"delimiter": "\n"},
    {"delimiter": b",", "comments": b"4"},
    {"delimiter": None, "comments": " "},
]:
    call("loadtxt", LINES, **{"delimiter": ",", **options})
call("loadtxt", ["1 2\n3 4"])
call("loadtxt", [1, 2])
Path("long.txt").write_text("".join(f"{i},1 # é\r\n" for i in range(50000)), "utf-8", newline="")
case("loadtxt", "several blocks", lambda: np.loadtxt("long.txt", int, delimiter=",", encoding="utf-8").sum(axis=0))
call("loadtxt", ["1 2"] * 3000 + ["3 x"])
call("loadtxt", ["1 2"] * 3000 + ["3"])
for options in [
    {"filling_values": [5, 6, 7]},
    {"filling_values": {1: -1, 2: -2}, "usecols": (2, 1)},
    {"filling_values": 9, "dtype": int},
    {"missing_values": "N/A", "dtype": None},
    {"missing_values": {2: ["?", "N/A"]}, "loose": False},
    {"converters": {1: lambda s: float(s or 0), 2: float}},
    {"delimiter": 2},
    {"delimiter": (1, 1, 1), "autostrip": True},
    {"delimiter": ",,", "invalid_raise": False},
    {"skip_footer": 5},
    {"skip_footer": 1, "max_rows": 1},
    {"max_rows": 0},
]:
    call("genfromtxt", LINES, **{"delimiter": ",", **options})


def saved(a, name="out.txt", **options):
    np.savetxt(name, a, **options)
    data = Path(name).read_bytes()
    return gzip.decompress(data) if str(name).endswith(".gz") else data


def saved_in(stream, a, **options):
    np.savetxt(stream, a, **options)
    return stream.getvalue()


for label, a in arrays(COMMON, [(), (0,), (3,), (3, 2), (2, 0), (1, 2, 3)], kind="awkward"):
    case("savetxt", label, lambda: saved(a))
    for fmt in ["%s", "%r", "%8.3f", "%g;%g", ["%.1f", "%.2e"], "%g%g%g%g", 5]:
        case("savetxt", f"{label} {fmt}", lambda: saved_in(io.StringIO(), a, fmt=fmt, delimiter=","))
a = array((2, 3))
case("savetxt", "notes", lambda: saved(a, Path("a.gz"), header="a\nb", footer="é", comments="% ", newline="\r\n"))
case("savetxt", "utf-16", lambda: saved(a, header="é", comments="", encoding="utf-16", fmt="%d"))
case("savetxt", "bytes", lambda: saved_in(io.BytesIO(), (a[0], a[1]), header="é"))
case("savetxt", "wrong format", lambda: saved(a, fmt="%x"))
call("savetxt", 5, a)
for label, a in arrays(["int64", "float32", "float64", "complex128"], [(4, 3)]):
    case("loadtxt", f"round trip {label}", lambda: np.loadtxt(saved(a).splitlines(), a.dtype))

for text, sep in [("1 2\n 3", " "), ("1, 2 ,3,", ","), ("1 ; 2", " ; "), ("", " "), ("1,x", ","), (b"300 -1", " ")]:
    for dtype in [float, int, "int8", bool, complex]:
        call("fromstring", text, dtype, sep=sep)
    call("fromstring", text, count=1 if text else -1, sep=sep)
call("fromstring", "1.5 2e3 nan", sep=" ")
call("fromstring", "1.5 2", int, sep=" ")
call("fromstring", b"12345678")

os.chdir("/")
folder.cleanup()
