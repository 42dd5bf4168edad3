"""The methods and displays of dicts, counters and default dicts."""

from collections import Counter, defaultdict, deque


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__, *arguments)


def dict_methods(n):
    d, log = {}, []
    for i in range(n):  # expect: compiled
        d.setdefault(i % 7, i)
        d.update({i % 5: -i})
        d.update([(i % 3, i)])
        d.update(d)
        if i % 4 == 0:
            log.append(d.popitem())
        if i % 9 == 0:
            log.append((d.pop(1, -1), 0))
        if i % 17 == 16:
            d.clear()
        log.append((len(d), next(iter(d), -1)))
    return d, log


def displays(n):
    out, base = [], {"a": 1, "b": 2}
    for i in range(n):
        out.append({"a": i, "a" * (i % 2 + 1): 5})
        out.append({**base, "c": i})
        out.append({"b": i, **base})
        out.append({**base, **{"a": i}})
        out.append(base | {"z": i})
        out.append(dict(zip("xy", range(i))))
        out.append(dict(base, q=i))
        out.append({k: v + i for k, v in reversed(base.items())})
    return out


def least_recently_used(keys):
    cache, hits = {}, 0
    for key in keys:  # expect: compiled
        if key in cache:
            cache[key] = cache.pop(key) + 1
            hits += 1
        else:
            cache[key] = 0
            if len(cache) > 5:
                del cache[next(iter(cache))]
    return hits, cache


attempt(dict_methods, 40)
attempt(displays, 3)
attempt(least_recently_used, [i * i % 17 for i in range(300)])


def counters(words):
    c, out = Counter(), []
    for word in words:
        c[word] += 1
        c.update(word)
        del c["zz"]
        out.append((c["missing"], c.get("missing"), "missing" in c, len(c), Counter(word), c.copy(), dict(c)))
        out.append((Counter({"a": 2}), Counter(c), c.most_common(1), c.total(), Counter(word) == c, c - Counter(word)))
    return out


def default_dicts(n):
    lists, sets, floats, nested = defaultdict(list), defaultdict(set), defaultdict(float), defaultdict(Counter)
    flags, queues, dicts = defaultdict(bool), defaultdict(deque), defaultdict(dict)
    out = []
    for i in range(n):  # expect: compiled
        lists[i % 3].append(i)
        sets[i % 2].add(i % 2)
        floats[i % 4] += i
        nested[i % 2][i % 3] += 1
        flags[i % 3] ^= True
        queues[i % 2].appendleft(i)
        dicts[i % 2][i] = lists.get(i)
        out.append((floats.copy(), dict.copy(flags), floats[9], type(lists) is dict, isinstance(lists, dict)))
    return lists, sets, floats, nested, flags, queues, dicts, out[-1]


def change_the_factory(d):
    for i in range(6):  # expect: compiled
        d[i]
        if i == 2:
            d.default_factory = float
        if i == 4:
            d.default_factory = None
    return d


attempt(counters, ["ab", "b", "ab", ""])
attempt(default_dicts, 7)
attempt(change_the_factory, defaultdict(int))
