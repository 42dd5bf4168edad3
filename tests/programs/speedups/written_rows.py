"""Rows of CSV and text in UTF-8 are written as CPython writes them."""
import codecs
import csv
import io

ROWS = [
    ["a", 1, 2.5, None, "", "é"],
    (0.1 + 0.2, 1e22, 10**30, -0.0, True),
    ["a,b", "c"],
    ['q"', "x;y", "t\tu", "back\\slash"],
    ["line\nbreak", "bar|"],
    [" lead", "", "end "],
    [""],
    ["", ""],
    [],
    "xy",
]
DIALECTS = [
    {},
    {"delimiter": ";"},
    {"delimiter": "."},
    {"delimiter": " "},
    {"dialect": "excel-tab"},
    {"dialect": "unix"},
    {"lineterminator": "|"},
    {"escapechar": "\\", "quotechar": "'"},
    {"quoting": csv.QUOTE_NONNUMERIC},
    {"quoting": csv.QUOTE_STRINGS},
]

# Each writer is likely to get the address of the one before.
for options in DIALECTS:
    out = io.StringIO()
    writer = csv.writer(out, **options)
    print([writer.writerow(row) for row in ROWS], ascii(out.getvalue()))
    del writer

outs = [io.StringIO() for _ in DIALECTS]
writers = [csv.writer(out, **options) for out, options in zip(outs, DIALECTS)]
for writer in writers * 2:
    writer.writerows(iter(ROWS[:1]))
print(ascii([out.getvalue() for out in outs]))
for mistake in [lambda: writers[0].writerow(1), lambda: writers[0].writerows(1), lambda: writers[0].writerows([1])]:
    try:
        mistake()
    except (csv.Error, TypeError) as error:
        print(type(error).__name__)

for errors in ["strict", "surrogateescape", "replace"]:
    raw = io.BytesIO()
    text = io.TextIOWrapper(raw, encoding="utf-8", errors=errors, newline="\r\n")
    for piece in ["é\n", "\udcff", "😀"]:
        try:
            text.write(piece)
        except UnicodeEncodeError as error:
            print(error.reason)
    text.flush()
    print(raw.getvalue())
encoder = codecs.getincrementalencoder("utf-8")("replace")
print(encoder.encode("é"), encoder.encode("\ud800", True), encoder.encode(input="a", final=True))
