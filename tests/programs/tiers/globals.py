"""A loop sees its own writes to a global, and so does the code after it."""
LIMIT = 1000
level = 0

def wrapped():
    return level % LIMIT

def work(n):
    global level
    for i in range(n):  # expect: compiled
        level = wrapped() * 3 + i
    return level, wrapped()

print(work(5000))
