"""The finaliser of an item that a store replaces may read the list, and finds the new item there."""

seen: list[object] = []
slots: list[object] = [None]


class Watcher:
    def __del__(self) -> None:
        seen.append(slots[0])


for i in range(100):
    slots[0] = Watcher()
    slots[0] = i
print(seen == list(range(100)))
