"""A finaliser that claims monitoring tools, while inlined frames are being handed back."""

import sys


class Claiming:
    def __del__(self):
        for tool in 2, 4, 3:
            sys.monitoring.use_tool_id(tool, "test")
            print(sys.monitoring.get_events(tool), sys.monitoring.register_callback(tool, 1, None))


def inner(i, rows):
    if i == 3900:
        rows[30] = 0
    if i == 3950:
        dir()
    return i


def outer(i, rows):
    return inner(i, rows) + 1


def main():
    rows, total = [[0] for _ in range(100)], 0
    rows[30] = [[0] * 30 + [Claiming()] + [0] * 30]
    for i in range(4000):
        total += outer(i, rows)
    return total


print(main())
