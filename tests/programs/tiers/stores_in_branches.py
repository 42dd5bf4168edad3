"""Arms that store to one element share a store in lanes. Near twins must not. Bytes are read to their end."""

import zlib


def show(name, values):
    print(name, zlib.crc32(repr(values).encode()))


def same_element(cells, out):
    for i in range(1, len(cells) - 1):  # expect: threads lanes
        around = cells[i - 1] + cells[i + 1]
        if around == 3 or (around == 2 and cells[i] == 1):
            out[i + 1] = 1
        elif around > 4:
            out[i + 1] = cells[i] * 2
        else:
            out[i + 1] = 0


def other_elements(cells, out):
    for i in range(len(cells) // 2):
        if cells[i] > 1:
            out[2 * i] = 7
        else:
            out[2 * i + 1] = 9


def other_lists(cells, first, second):
    for i in range(len(cells)):
        if cells[i] > 1:
            first[i] = 7
        else:
            second[i] = 9


def two_stores(cells, first, second):
    for i in range(len(cells)):
        if cells[i] > 1:
            first[i] = 1
            second[i] = first[i] + cells[i]
        else:
            first[i] = 2
            second[i] = 5


def short_source(cells, source, out):
    for i in range(len(cells)):
        if i < len(source) and cells[i]:
            out[i] = source[i]
        else:
            out[i] = 255


def rows_that_may_be_empty(cells, out, tables, at, widths):
    for y in range(len(out)):
        row, table, k = out[y], tables[y], at[y]
        for x in range(widths[y]):
            if cells[x] > table[k][0]:
                row[x] = 1
            else:
                row[x] = 2


def offset_by_a_remainder(cells, out, k, d):
    for i in range(len(cells) - 3):
        if cells[i] > 1:
            out[k % d + i] = 1
        else:
            out[k % d + i] = 2


cells, out = [i % 4 for i in range(200)], [[0] * 200 for _ in range(200)]
for _ in range(3):
    rows_that_may_be_empty(cells, out, [[[1], [2]], []] * 100, [1, 10**13] * 100, [200, 0] * 100)
    show("empty rows", out)
for d in 3, 3, 0:
    out = [0] * 20_000
    try:
        offset_by_a_remainder(cells * 100, out, 7, d)
    except ZeroDivisionError as error:
        print(error)
    show("offset", out)

for n in 7, 100, 4096, 4099, 20_001:
    cells = bytearray(i * i // 7 % 4 for i in range(n))
    first, second = bytearray(n), bytearray(n)
    same_element(cells, first)
    show("same element", first)
    other_elements(cells, first)
    show("other elements", first)
    other_lists(cells, first, second)
    show("other lists", first + second)
    two_stores(cells, first, second)
    show("two stores", first + second)
    two_stores(cells, first, first)
    show("one list twice", first)
    short_source(cells, cells[: n - 5], second)
    show("short source", second)
    short = bytearray(n - 3)
    try:
        same_element(cells, short)
    except IndexError:
        show("too short", short)
