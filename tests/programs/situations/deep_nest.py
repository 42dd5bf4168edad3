"""Eighteen loops in a nest, and a chain of forty calls that would be 2**40 if each were inlined."""
lines = ["def nest():", " total = 0"]
lines += [f"{' ' * (k + 1)}for i{k} in range({1 + (k % 6 != 0)}):" for k in range(18)]
lines += [f"{' ' * 19}total += " + " + ".join(f"{k} * i{k}" for k in range(18)), " return total"]
lines += ["def f0(x): return x + 1"]
lines += [f"def f{k}(x): return f{k - 1}(x + 1) if x % 3 else f{k - 1}(x // 3 + {k})" for k in range(1, 41)]
lines += ["def chain(n): return sum([f40(i) for i in range(n)])"]
namespace = {}
exec("\n".join(lines), namespace)
print(namespace["nest"](), namespace["chain"](2000))
