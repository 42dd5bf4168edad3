"""A bool counts as an int, and stays a bool under the bit operators."""
def work(n):
    flag, count = False, 0
    for i in range(n):  # expect: compiled
        flag = flag ^ (i % 3 == 0) | (i % 11 == 0 and not flag)
        count += flag
    return flag, count

print(work(5000))
