"""Shortens long results."""
from zlib import crc32

def digest(value):
    return crc32(repr(value).encode())
