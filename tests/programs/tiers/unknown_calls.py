"""A line with no fast form does not keep its loop in the interpreter."""
def work(n):
    seen, total = {}, 0
    for i in range(n):  # expect: compiled
        total += i * i % 7
        if i % 1000 == 0:
            seen[f"{i:05}"] = total
    return seen, total

print(work(5000))
