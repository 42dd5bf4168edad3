"""Makes real NumPy's global random stream the script's, so that `np.random.seed` also governs SciPy and pandas.

Each draw takes its bit generator's lock. This lock first fetches pyp's state, which goes back with the next message.
"""

from __future__ import annotations

import _thread
from typing import Any

from _companion import operations


class SharedStream:
    def __init__(self, peer: Any) -> None:
        self.peer = peer
        self.lock = _thread.RLock()
        self.is_borrowed = True
        random = operations.load("numpy.random")
        random.set_bit_generator(_generator(self, random.MT19937))
        self.is_borrowed = False

    def __enter__(self) -> None:
        self.borrow()
        self.lock.acquire()

    def __exit__(self, *error: object) -> None:
        self.lock.release()

    def borrow(self) -> None:
        if not self.is_borrowed:
            state = self.peer.call("random_state", ())
            self.is_borrowed = True
            operations.set_random_state(*state)

    def give_back(self) -> None:
        self.peer.channel.notify("notice", "random", *operations.random_state())
        self.is_borrowed = False


def _generator(stream: SharedStream, stock: Any) -> Any:
    def get_state(self: Any) -> Any:
        stream.borrow()
        return stock.state.__get__(self)

    def set_state(self: Any, state: Any) -> None:
        stream.borrow()
        stock.state.__set__(self, state)

    def seed(self: Any, seed: Any) -> None:
        stream.borrow()
        stock._legacy_seeding(self, seed)

    def reduce(self: Any) -> Any:
        plain = stock()
        plain.state = self.state
        return plain.__reduce__()

    body = {"lock": stream, "state": property(get_state, set_state), "_legacy_seeding": seed, "__reduce__": reduce}
    # A state holds the name of its class.
    return type("MT19937", (stock,), body)()
