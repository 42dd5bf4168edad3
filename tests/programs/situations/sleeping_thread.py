"""A thread that only waits, as a progress bar's does, does not switch compilation off."""
import threading

def squares(n):
    total = 0
    for i in range(n):  # expect: threads parallel
        total += i * i % 1009
    return total

def wait():
    started.set()
    finished.wait()
    print("woken")

started, finished = threading.Event(), threading.Event()
thread = threading.Thread(target=wait)
thread.start()
started.wait()
print(squares(300_000))
finished.set()
thread.join()
