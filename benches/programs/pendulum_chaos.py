"""How soon a double pendulum flips over, for a grid of starting angles. Tuples and small functions throughout."""

from math import cos, pi, sin

type State = tuple[float, float, float, float]


def slope(state: State, gravity: float = 9.81) -> State:
    upper, lower, upper_speed, lower_speed = state
    gap = upper - lower
    weight = 3 - cos(2 * gap)
    pull = 2 * sin(gap) * (lower_speed**2 + upper_speed**2 * cos(gap))
    upper_push = (-3 * gravity * sin(upper) - gravity * sin(upper - 2 * lower) - pull) / weight
    lower_push = 2 * sin(gap) * (2 * upper_speed**2 + 2 * gravity * cos(upper) + lower_speed**2 * cos(gap)) / weight
    return upper_speed, lower_speed, upper_push, lower_push


def nudge(state: State, by: State, step: float) -> State:
    a, b, c, d = (value + step * change for value, change in zip(state, by, strict=True))
    return a, b, c, d


def steps_to_flip(upper: float, lower: float, *, step: float = 0.01, patience: int = 1000) -> int | None:
    state = (upper, lower, 0.0, 0.0)
    for count in range(patience):
        state = nudge(state, slope(nudge(state, slope(state), step / 2)), step)
        if abs(state[1]) > pi:
            return count
    return None


angles = [pi * (k / 36 - 1) for k in range(1, 72)]
flips = [[steps_to_flip(upper, lower) for lower in angles] for upper in angles]
times = [time for row in flips for time in row if time is not None]
print(len(times), sum(times), max(times))
