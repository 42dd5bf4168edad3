"""Loops that are taken over in the middle of a frame, and whose first iteration alone meets another."""

n = 300
a = list(range(2 * n))
for i in range(n):  # expect: compiled sequential
    a[i + n - 1] = a[i] * 2 + 1
print(sum(a), sorted(a)[-1])

for i, (x, y) in enumerate(zip(a, reversed(a[:n])), 1):  # expect: compiled sequential
    a[i + n - 2] = x + y
print(sum(a), sorted(a)[-1])

for i in reversed(range(n)):  # expect: threads parallel
    a[i + n] = a[i] * 2 + 1
print(sum(a), sorted(a)[-1])

pairs = iter(a)
for x, y in zip(pairs, pairs):
    n += x - 2 * y
print(n, sorted(a)[-1])


class Noisy:
    def __len__(self):
        return 3

    def __getitem__(self, index):
        print("item", index)
        return index


for x in reversed(Noisy()):
    n += x
print(n)
