"""The methods of strings, on ASCII and on wider text."""


def attempt(function, *arguments):
    try:
        print(function.__name__, ascii(function(*arguments)))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, type(error.__context__).__name__, places)


ASCII = ["", " ", "a", "ab a  b ", "aaa", "\x1c a\x0b\x1f", "a\r\nb\n\rc\x0c", "A1", "12", "a\0"]
WIDE = ["é", "ß ǅ", "ΑΣ Σ", "İ", "\x85a\xa0", "a\u2028b", "²", "٣", "😀a😀", "\ud800A", "ª"]


def classify(texts):
    return [
        (s.isalpha(), s.isalnum(), s.isdigit(), s.isdecimal(), s.isspace(), s.islower(), s.isupper()) for s in texts
    ]


def reshape(texts):
    return [
        (s.lower(), s.upper(), s.strip(), s.lstrip(None), s.split(), s.split(None, 1), s.splitlines()) for s in texts
    ]


def search(texts):
    out = []
    for s in texts:  # expect: compiled
        for part in "", "a", "aa", s[1:]:
            out.append((s.find(part), s.rfind(part), s.count(part), part in s, s.startswith(part), s.endswith(part)))
            out.append((s.strip(part), s.rstrip(part), s.replace(part, "<>"), s.replace("a", part), part.join(s)))
    return out


def bounds(s):
    return [
        (s.find(p, i, j), s.rfind(p, i, j), s.find(p, None, j))
        for p in ("", "a")
        for i in (-9, -1, 0, 3, 4)
        for j in (-9, -1, 2, 9)
    ]


def splits(texts, separator):
    return [(s.split(separator), s.split(separator, 0), s.split(separator, 1), s.split(separator, -5)) for s in texts]


def letters(text):
    return [(c.upper(), c.lower(), c.isalpha(), c.isspace(), c.isdigit(), f"{c:>3}{c}", "-".join([c, c])) for c in text]


def from_codes(codes):
    return [(chr(c).upper(), chr(c).isalpha(), f"<{chr(c)}>", "".join([chr(c), "a"]), chr(c) in "abc") for c in codes]


for texts in ASCII, ASCII + WIDE:
    attempt(classify, texts)
    attempt(reshape, texts)
    attempt(search, texts)
    attempt(letters, "".join(texts).replace("\ud800", ""))
    for separator in "a", "aa", " ", None, "":  # expect: compiled
        attempt(splits, texts, separator)
attempt(bounds, "aba")
attempt(bounds, "aéa")
attempt(from_codes, [97, 98, 223, 353, 0x1F600])


def branches(n):
    text, kept = "x" * 1100, []
    for i in range(n):  # expect: compiled
        longer = text + "a"
        other = text + "b"
        kept.append((longer, other, text))
        text = other if i % 3 else longer + str(i)
    return [(a[1095:], b[1095:], c[1095:]) for a, b, c in kept]  # expect: compiled


def doubling(n):
    text, seen = "ab", {}
    for i in range(n):  # expect: compiled
        text += text
        text += "é" if i == 9 else "c"
        seen[text] = i
    return len(text), text.count("c"), text[-9:], [seen[key] for key in seen]


attempt(branches, 9)
attempt(doubling, 13)
