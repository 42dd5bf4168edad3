"""Division floors, and a product on its way to a modulus may pass 64 bits."""
def work(n):
    x, total = 1, 0
    for i in range(n):  # expect: compiled
        x = (x * 6_364_136_223_846_793_005 + i) % (2**61 - 1)
        total += (i - 2500) // 7 + (i - 2500) % -7 + (x >> 50) - (~i ^ i << 3 & 255)
    return x, total

print(work(5000))
