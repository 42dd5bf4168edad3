"""Every tool id is free for the program to use, and its tool sees every event, set globally or for one function."""
import sys
from collections import Counter

monitoring = sys.monitoring
WANTED = monitoring.events.LINE | monitoring.events.JUMP | monitoring.events.PY_START

def double(x):
    return 2 * x

def work(n):
    total = 0
    for i in range(n):  # expect: compiled
        total += double(i)
    return total

def counter(event):
    def count(code, *where):
        if code in (work.__code__, double.__code__):
            events[code.co_name, event] += 1

    return count

print(work(100_000))
for tool in range(6):
    events = Counter()
    print(tool, monitoring.get_tool(tool))
    monitoring.use_tool_id(tool, "counter")
    for event in ("LINE", "JUMP", "PY_START"):
        monitoring.register_callback(tool, getattr(monitoring.events, event), counter(event))

    monitoring.set_events(tool, WANTED)
    result = work(500)
    monitoring.set_events(tool, 0)
    print(result, sorted(events.items()))

    events.clear()
    monitoring.set_local_events(tool, double.__code__, WANTED)
    result = work(500)
    monitoring.set_local_events(tool, double.__code__, 0)
    print(result, sorted(events.items()))
    monitoring.free_tool_id(tool)
print(work(100_000))
