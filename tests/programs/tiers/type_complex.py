"""Complex arithmetic, with floats and ints mixed in."""
def work(n):
    z = 0j
    for i in range(n):  # expect: compiled
        z = (z * z + complex(0.1, i / n)) / (3 + abs(z) + 1j) + z.conjugate().imag / 2
    return z

print(work(5000))
