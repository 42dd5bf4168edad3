"""A profile function sees the calls that compiled code had inlined."""
import sys
from collections import Counter

def double(x):
    return 2 * x

def work(n):
    total = 0
    for i in range(n):  # expect: compiled
        total += double(i)
    return total

def profile(frame, event, argument):
    if event in ("call", "return"):
        events[frame.f_code.co_name, event] += 1

events = Counter()
print(work(100_000))
sys.setprofile(profile)
result = work(3000)
sys.setprofile(None)
print(result, sorted(events.items()))
