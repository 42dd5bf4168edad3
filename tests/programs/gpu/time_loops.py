"""Data stays on the device from step to step, and whatever else touches it sees it as it is."""

import zlib

import numpy as np

N = 3000


def show(name, *arrays):
    print(name, *(f"{zlib.crc32(array.tobytes()):08x}" for array in arrays))


def fresh():
    return np.arange(N) / 7.0, np.zeros(N)


def smooth(old, new):
    for i in range(1, len(old) - 1):  # expect: gpu
        new[i] = 0.25 * old[i - 1] + 0.5 * old[i] + 0.26 * old[i + 1]


def swapping(old, new):
    for _ in range(9):
        smooth(old, new)
        old, new = new, old


def with_a_source(old, new):
    for step in range(9):
        old[N // 2] = step * 100.0
        smooth(old, new)
        old, new = new, old


def with_a_sensor(old, new):
    readings = []
    for _ in range(9):
        smooth(old, new)
        readings.append(float(new[N // 3]))
        old, new = new, old
    return readings


def until_settled(old, new):
    steps = 0
    while old[5] < 0.8:
        smooth(old, new)
        old, new, steps = new, old, steps + 1
    return steps


def with_the_host(old, new):
    for step in range(6):
        smooth(old, new)
        if step % 2:
            print(step, new.sum(), f"{new[7]:.9f}")
        old, new = new, old


def with_a_recurrence(old, new):
    for _ in range(5):
        smooth(old, new)
        for i in range(1, N):  # expect: cpu
            old[i] = 0.5 * old[i - 1] + new[i]


def with_garbage(old, new):
    for _ in range(60):
        new = np.zeros(N)
        smooth(old, new)
        old = new
    return old.sum()


def with_changing_input(old, new):
    weights = [1.0] * N
    for step in range(6):
        for i in range(N):  # expect: gpu
            new[i] += old[i] * weights[i]
        weights[step * 100] = -2.0
        if step == 3:
            weights.reverse()


def with_changing_subscripts(old, new):
    places = [(7 * i) % N for i in range(N)]
    for step in range(4):
        for i in range(N):
            new[places[i]] = old[i] + step
        # From the third step on, two iterations write each place that is written.
        for i in range(N):  # expect: gpu
            places[i] = (places[i] + 1) % N if step == 0 else places[i] // 2


def through_views(old, new):
    low, high, odd = old[: N // 2], old[N // 2 :], old[1::2]
    for _ in range(4):
        for i in range(N // 2):  # expect: gpu
            high[i] += low[i]
        for i in range(N // 2):  # expect: gpu
            odd[i] *= 0.5
        for i in range(N // 2):  # expect: gpu
            new[N - 1 - i] = high[i] - odd[i]


def in_one_array(old, new):
    for other in (new, old, new):
        for i in range(N):  # expect: gpu
            other[i] = old[i] + 1.0
            new[i] = old[i] * other[i] * 0.001


for case in (
    swapping,
    with_a_source,
    with_a_sensor,
    until_settled,
    with_the_host,
    with_a_recurrence,
    with_garbage,
    with_changing_input,
    with_changing_subscripts,
    through_views,
    in_one_array,
):
    arrays = fresh()
    print(case(*arrays))
    show(case.__name__, *arrays)
