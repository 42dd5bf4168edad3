"""Claiming a monitoring tool while another thread hands inlined frames back."""

import sys
import threading
import time


def work(n):
    total = 0
    for i in range(n):
        total = (total * 31 + i) % 1000003 if total % 3 else total + i
    return total


def repeat():
    try:
        while not stop:
            results.add(work(300))
    except TypeError as error:
        results.add(str(error))


results, stop = {work(300)}, []
thread = threading.Thread(target=repeat)
thread.start()
for _ in range(10):
    time.sleep(0.04)
    sys.monitoring.use_tool_id(1, "test")
    time.sleep(0.005)
    sys.monitoring.free_tool_id(1)
stop.append(True)
thread.join()
print(results)
