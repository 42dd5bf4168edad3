"""A loop of 6,000 statements and 600 variables ends with the right result, compiled or not."""
lines = ["def work(n):"]
lines += [f"    v{k} = {k}" for k in range(600)]
lines += ["    for i in range(n):"]
for k in range(3000):
    lines += [f"        if (v{k * 7 % 600} + i) % 3:", f"            v{k % 600} = (v{k * 11 % 600} * 3 + i) % 1009"]
lines += ["    return " + ", ".join(f"v{k}" for k in range(0, 600, 50))]
namespace = {}
exec("\n".join(lines), namespace)
print(namespace["work"](300))
