"""A trace function sees every event of a loop that was compiled before, and the loop is compiled again afterwards."""
import sys
from collections import Counter

def double(x):
    return 2 * x

def work(n):
    total = 0
    for i in range(n):  # expect: compiled
        total += double(i)
    return total

def trace(frame, event, argument):
    events[frame.f_code.co_name, event, frame.f_lineno] += 1
    return trace

events = Counter()
print(work(100_000))
sys.settrace(trace)
result = work(3000)
sys.settrace(None)
print(result, sorted(events.items()))
print(work(100_000), events.total())
