"""Characters of any width are indexed and compared."""
def work(text):
    count = 0
    for i in range(len(text)):  # expect: compiled
        if text[i] == text[i - 1] or "a" <= text[i] < "f":
            count += ord(text[i])
    return count

print(work("a naïve €€ coffee 😀" * 300))
