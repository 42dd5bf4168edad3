"""Runs the endless loop that its argument names, for signals.rs to interrupt.

Wherever a handler or an exception finds the loop, its state must be one that the sequential program passes through.
"""

import os
import signal
import sys

SIZE = 4096
FOREVER = 2**62


class Stop(Exception):
    pass


def sequential(counts):
    turns = 0
    while True:  # watched: sequential
        counts[turns % SIZE] += 1
        turns += 1


def repeated(counts):
    turns = 0
    for _ in range(FOREVER):
        for i in range(SIZE):  # watched: repeated
            counts[i] += 1
            turns += 1


def long(counts):
    turns = 0
    for i in range(FOREVER):  # watched: long
        turns += i % 3


def is_consistent(variables):
    turns = variables["turns"]
    if loop is long:
        # Iteration `i` has either made its addition or not.
        return turns in [n // 3 * 3 + n % 3 // 2 for n in (variables["i"], variables["i"] + 1)]
    # The last increment may be stored but not yet counted.
    done = sum(counts)
    ahead = done % SIZE
    return done - turns in (0, 1) and counts == [done // SIZE + 1] * ahead + [done // SIZE] * (SIZE - ahead)


def look(number, frame):
    """Says when it has found the loop further on three times, which shows that the loop resumes after a handler."""
    if frame.f_code is loop.__code__ and frame.f_locals.get("turns", 0) > seen[-1]:
        seen.append(frame.f_locals["turns"])
        if not is_consistent(frame.f_locals):
            os.write(1, b"the handler saw an impossible state\n")
        if len(seen) == 4:
            signal.signal(signal.SIGUSR1, signal.SIG_IGN)
            os.write(1, b"running\n")


def stop(number, frame):
    raise Stop


loop = globals()[sys.argv[1]]
counts = [0] * SIZE
seen = [0]
# A shell that starts a job in the background has it ignore Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGUSR1, look)
signal.signal(signal.SIGUSR2, stop)
os.write(1, b"ready\n")
try:
    loop(counts)
except (KeyboardInterrupt, Stop) as error:
    frame = error.__traceback__.tb_next.tb_frame
    print(type(error).__name__, "in", frame.f_code.co_name)
    print("consistent" if frame.f_locals["turns"] >= seen[-1] and is_consistent(frame.f_locals) else "impossible state")
