"""Arrays in binary files: save, load, savez, tofile and fromfile."""

import gzip
import io
import os
import pickle
import struct
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from cases import COMMON, DTYPES, SHAPES, array, arrays, call, case

folder = tempfile.TemporaryDirectory()
os.chdir(folder.name)


def saved(a):
    stream = io.BytesIO()
    np.save(stream, a)
    return stream.getvalue()


def npy(header, data=b"", version=1):
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header.encode() + data


def header(descr="'<f8'", fortran=False, shape="(2,)"):
    return f"{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}}}\n"


def loaded(data, **options):
    Path("in.npy").write_bytes(data)
    return np.load("in.npy", **options)


for label, a in arrays(DTYPES, [*SHAPES, (100, 2)]):
    case("save", label, lambda: saved(a))
    case("load", label, lambda: np.load(io.BytesIO(saved(a))))
for ndim in range(10, 20):
    case("save", f"a header with {ndim} axes", lambda: saved(np.zeros((1,) * ndim)))
a, b = array((2, 3)), array(4, "int16")
case("save", "names", lambda: (np.save("a", a), np.save(Path("b.npy"), [1, 2]), sorted(os.listdir()), np.load("b.npy")))


def several_in_one(opener):
    with opener("both", "wb") as file:
        np.save(file, a)
        np.save(file, b)
    with opener("both", "rb") as file:
        return np.load(file), np.load(file), file.read()


case("load", "several in one file", lambda: several_in_one(open))
case("load", "through gzip", lambda: several_in_one(gzip.open))

TWO = struct.pack("<2d", 1.5, -2)
for version in [1, 2, 3]:
    case("load", f"version {version}", lambda: loaded(npy(header(), TWO + b"extra", version)))
for descr, code in [("i2", "12h"), ("u8", "12Q"), ("f2", "12e"), ("f8", "12d"), ("c8", "12f")]:
    data = npy(header(f"'>{descr}'", True, "(2, 3)"), struct.pack(f">{code}", *range(12)))
    case("load", f"big-endian {descr}", lambda: loaded(data).tolist())

whole = saved(a)
for length in [0, 3, 6, 7, 9, 10, 50, 128, 130, len(whole) - 1]:
    case("load", f"cut at {length}", lambda: loaded(whole[:length]), message=False)
    case("load", f"stream cut at {length}", lambda: np.load(io.BytesIO(whole[:length])), message=False)
for bad in [
    header(shape="(-3, -1)"),
    header(shape="(2.0,)"),
    header(shape="[2]"),
    header(shape=f"(0, {2**62}, {2**62})"),
    header(shape=str((1,) * 65)),
    header(fortran=1),
    header(descr="'<q9'"),
    header(descr="'|O'"),
    header(descr="5"),
    "{'shape': (2,)}",
    "[1, 2]",
    "print(1)",
    header() + " " * 10000,
]:
    case("load", bad[:90], lambda: loaded(npy(bad, TWO)), message=False)
case("load", "version 9", lambda: loaded(npy(header(), TWO, 9)))
case("load", "text", lambda: loaded(b"1 2 3\n4 5 6\n"), message=False)
case("load", "broken zip", lambda: loaded(b"PK\x03\x04" + bytes(50)))
case("load", "pickle", lambda: loaded(pickle.dumps({"a": 1}), allow_pickle=True))
case("load", "not a pickle", lambda: loaded(b"1 2 3 4 5", allow_pickle=True))
call("load", "absent.npy")
call("load", "a.npy", encoding="utf-8")


def mapped(mode):
    np.save("mapped", a.T)
    view = np.asarray(np.load("mapped.npy", mmap_mode=mode))
    if mode != "r":
        view[0] = 7
    return view, np.load("mapped.npy")


for mode in ["r", "r+", "c"]:
    case("load", f"mmap_mode {mode}", lambda: mapped(mode))

for name in ["savez", "savez_compressed"]:

    def archived():
        getattr(np, name)("many", a, 5, weights=b, flipped=a.T)
        with zipfile.ZipFile("many.npz") as archive:
            members = [(entry.filename, entry.compress_type, archive.read(entry)) for entry in archive.infolist()]
        with np.load("many.npz") as found:
            return members, found.files, dict(found), repr(found), found.f.weights, "x" in found, found["arr_0.npy"]

    def absent():
        with np.load("many.npz") as found:
            return found["absent"]

    case(name, "round trip", archived)
    case(name, "absent key", absent)
    call(name, "clash", a, arr_0=b)


def written(a, **options):
    a.tofile("raw", **options)
    return Path("raw").read_bytes()


for label, a in arrays(COMMON, [(), (0,), (5,), (2, 3)]):
    case("ndarray.tofile", label, lambda: (written(a), written(a, sep=", "), written(a, sep="\n", format="<%s>")))
    case("fromfile", label, lambda: (written(a), np.fromfile("raw", a.dtype)))
    case("fromfile", f"text {label}", lambda: (written(a.real + 0, sep=" "), np.fromfile(Path("raw"), sep=" ")))
Path("raw").write_bytes(bytes(range(21)))
for options in [{}, {"count": 3}, {"count": 0}, {"count": 99}, {"offset": 5}, {"offset": 5, "sep": " "}]:
    call("fromfile", "raw", "int16", **options)


def in_turns(mode, **options):
    with open("raw", "w" + mode) as file:
        file.write(b"title\n" if mode else "title\n")
        b.tofile(file, **options)
    with open("raw", "r" + mode) as file:
        return file.readline(), np.fromfile(file, b.dtype, 1, **options), np.fromfile(file, b.dtype, **options)


case("fromfile", "an open file", lambda: in_turns("b"))
case("fromfile", "an open text file", lambda: in_turns("", sep=" "))
case("ndarray.dump", "round trip", lambda: (b.dump("dumped"), np.load("dumped", allow_pickle=True)))

os.chdir("/")
folder.cleanup()
