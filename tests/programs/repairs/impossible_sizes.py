"""A request for more memory than the machine has fails at once."""
for make in lambda n: [0] * n, lambda n: "a" * n, bytearray, lambda n: 1 << 10 * n:
    try:
        make(10**13)
    except MemoryError:
        print("MemoryError")
