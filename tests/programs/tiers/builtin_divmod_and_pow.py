"""`divmod` floors, and `pow` takes a modulus."""
def work(n):
    total = 0
    for i in range(-n, n, 3):  # expect: compiled
        quotient, remainder = divmod(i, -7)
        total += quotient * pow(remainder, 3) + pow(i, 65_537, 1_000_003) + int(divmod(i / 4, 1.5)[0])
    return total

print(work(5000))
