"""Bytes of a bytearray are read and written as ints."""
from imported.checks import digest

def invert(data):
    for i in range(len(data)):  # expect: threads parallel
        data[i] = 255 - data[i]

def chain(data):
    for i in range(len(data)):  # expect: native sequential
        data[i] = (data[i] * 3 + data[i - 1]) & 255

data = bytearray(range(256)) * 80
for function in (invert, chain):
    function(data)
    print(digest(data))
