"""A tuple made item by item from short tuples needs no memory, and may still be handed back halfway."""


def add(u, v):
    return tuple(a + b for a, b in zip(u, v))


def orbit(k):
    position, velocity = (1.0, 0.0, k / 100), (0.0, 1.0, 0.0)
    for _ in range(20):
        velocity = add(velocity, tuple(-0.1 * x for x in position))
        position = add(position, tuple(v / (i + 2) for i, v in enumerate(velocity)))
    return position


def main():
    print([orbit(k) for k in range(2000)][-1])  # expect: threads parallel
    state = (1, 2, 3)
    for k in range(3000):
        state = add(state, tuple(x if k > 2900 else 1 for x in state))
    print(state)
    print(sum(len(tuple(x for x in (k, 1, 2) if x % 2)) + len(add((k, 1), (1, 2, 3))) for k in range(3000)))
    try:
        for k in range(3000):
            last = tuple(10 // x for x in (1, 2500 - k, 3))
    except ZeroDivisionError as error:
        frames, trace = [], error.__traceback__
        while trace:
            frames.append(trace.tb_frame.f_code.co_name)
            trace = trace.tb_next
        print(last, frames)


main()
