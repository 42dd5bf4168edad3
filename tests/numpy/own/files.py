"""Corrupt files fail quickly and say why, a failed save spares the old file, and what is missing is named."""

import io
import struct
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from numpy.testing import assert_raises_regex as raises


def npy(descr="'<f8'", shape="(2,)"):
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + bytes(16)


folder = tempfile.TemporaryDirectory()
path = Path(folder.name, "data.npy")

for data, reason in [
    (npy(shape="(3,)"), "cut short.* 24 bytes, but only 16"),
    (npy(shape=f"({10**12},)"), "cut short"),
    (npy(shape=f"({2**62}, {2**62}, {10**30})"), "cut short"),
    (npy(shape="(-1,)"), "shape is not valid"),
    (npy(shape="(" * 4000 + ")" * 4000), "Cannot parse header"),
    (npy(descr="'<U5'"), "dtype is '<U5'"),
    (npy(descr="[('x', '<f8')]"), r"dtype is \[\('x'"),
    (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "probably corrupt"),
]:
    path.write_bytes(data)
    raises(ValueError, reason, np.load, path)
    raises(ValueError, reason, np.load, path, mmap_mode="r")
    raises(ValueError, reason, np.load, io.BytesIO(data))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", data)
    with np.load(path) as arrays:
        raises(ValueError, reason, arrays.__getitem__, "a")

# Whichever byte of the header is damaged, the file loads or gives a ValueError.
whole = npy()
for at in range(len(whole) - 16):
    for byte in b"\x00\xff9(,":
        try:
            np.load(io.BytesIO(whole[:at] + bytes([byte]) + whole[at + 1 :]))
        except ValueError:
            pass

RAGGED = [[1, 2], [3]]
for name, save in [
    ("old.npy", lambda path: np.save(path, RAGGED)),
    ("old.npz", lambda path: np.savez(path, good=[1], bad=RAGGED)),
    ("old.txt", lambda path: np.savetxt(path, np.zeros((2, 2, 2)))),
    ("old.txt", lambda path: np.savetxt(path, [1.0, np.nan], fmt="%d")),
    ("old.txt", lambda path: np.savetxt(path, [1.0], header="é", encoding="ascii")),
]:
    old = Path(folder.name, name)
    old.write_text("earlier results")
    raises(ValueError, "", save, old)
    assert old.read_text() == "earlier results", name

raises(Exception, "str", np.loadtxt, ["a b"], dtype=str)
raises(NotImplementedError, "names", np.genfromtxt, ["x y", "1 2"], names=True)
raises(NotImplementedError, "usemask", np.genfromtxt, ["1 2"], usemask=True)
raises(NotImplementedError, "strings", np.genfromtxt, ["a b"], dtype=None)
raises(NotImplementedError, "structured", np.genfromtxt, ["1 2.5"], dtype=None)
raises(NotImplementedError, "like", np.loadtxt, ["1"], like=np.zeros(1))
raises(NotImplementedError, "1.13", np.set_printoptions, legacy="1.13")

folder.cleanup()
