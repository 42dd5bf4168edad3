"""A cycle that has survived a collection is still freed with no call of `gc.collect`, unless the program forbids it."""

import gc
import json
import threading
import weakref
from collections.abc import Callable

LISTS = json.dumps([[]] * 2100)


class Node:
    def __init__(self) -> None:
        self.itself = self


def churn(collections: int) -> None:
    """Keeps enough new containers alive to start about that many collections, at the default threshold."""
    for _ in range(collections):
        # Containers that compiled code made would be none of the collector's business.
        kept = json.loads(LISTS)
        kept.clear()


def dies(age: Callable[[], object], collections: int = 400) -> bool:
    node = Node()
    watch = weakref.ref(node)
    age()
    del node
    for _ in range(collections):
        churn(1)
        if watch() is None:
            return True
    return False


def list_everything() -> None:
    everything = gc.get_objects()
    churn(2)
    everything.clear()


print("thresholds", gc.get_threshold())
print("survived young collections", dies(lambda: churn(2)))
print("in the middle generation", dies(lambda: gc.collect(0)))
print("in the oldest", dies(lambda: gc.collect(1)))
print("after a listing", dies(list_everything))

worker = threading.Thread(target=lambda: print("on a thread", dies(lambda: churn(2))))
worker.start()
worker.join()

gc.disable()
print("disabled", dies(lambda: gc.collect(0), 40))
gc.enable()

gc.set_threshold(0)
print("with no threshold", dies(lambda: gc.collect(0), 40))
gc.set_threshold(2000, 1000)
print("with a high one", dies(lambda: gc.collect(0), 40))
gc.set_threshold(2000, 10)

print("frozen", dies(gc.freeze, 40))
print("beside frozen objects", dies(lambda: gc.collect(0)))
gc.unfreeze()

gc.collect()
gc.set_debug(gc.DEBUG_SAVEALL)
print("nothing to find", gc.collect(), gc.garbage)
gc.set_debug(0)
print("after debugging", dies(lambda: gc.collect(0)))
gc.collect()
print("nothing to count", gc.collect())
