"""What a compiled loop has the VM make is freed as it goes, cycles too. Either loop would leave 500 MB."""
import resource

def copies(base):
    total = 0
    for _ in range(2000):
        total += len(base.copy())
    return total

def cycles(text):
    total = 0
    for i in range(125_000):
        node = {}
        node[0], node[1] = node, text + str(i)
        total += len(node)
    return total

print(copies(dict.fromkeys(range(8000))), cycles("x" * 4000))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 400_000)
