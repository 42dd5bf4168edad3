"""Fields that hold lists: shared, replaced, grown, and leading back to their owners."""


class Track:
    __slots__ = ("samples", "gains", "count", "album")

    def __init__(self, samples, gains):
        self.samples, self.gains, self.count, self.album = samples, gains, 0, None


def tracks(rows):
    gains = [[1, 2, 3, 4], [5, 6, 7, 8]]
    samples = [[i, i + 1, i + 2, i + 3] for i in range(rows)]
    return [Track(samples[i % rows], gains[i % 2]) for i in range(900)]


def show(ts):
    print(sum(sum(t.samples) * (i % 11) + t.count for i, t in enumerate(ts)))


def own_rows(ts):
    for t in ts:  # expect: threads parallel
        for j in range(len(t.samples)):
            t.samples[j] = t.samples[j] * t.gains[j] % 1009
            t.count += 1


def shared_row(ts):
    for t in ts:  # expect: compiled sequential
        for j in range(len(t.samples)):
            t.samples[j] = t.samples[j] * t.gains[j] % 1009


def replace(ts):
    for t in ts:  # expect: compiled
        for _ in range(40):
            t.samples = [s + 1 for s in t.samples] + [0] * 8
            del t.samples[4:]


def swap(ts):
    for t in ts:  # expect: compiled
        t.samples, t.gains = t.gains, t.samples
        t.gains.append(len(t.album))
        t.album[0].count += 1


ts = tracks(900)
own_rows(ts)
show(ts)
ts = tracks(899)
shared_row(ts)
show(ts)
first = ts[0].samples
replace(ts)
show(ts)
print(first, ts[0].samples, ts[0].samples is ts[899].samples)
first = ts[0].samples
for t in ts:
    t.album = ts
swap(ts)
show(ts)
print(first, ts[0].gains is first, ts[0].samples is ts[2].samples, ts[0].count)
