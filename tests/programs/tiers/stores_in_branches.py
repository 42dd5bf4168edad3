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
