"""Finds CPython and starts it, with the other end's code sent down a pipe."""

import fcntl
import os
import shutil
import subprocess
import sys
from contextlib import suppress

from _companion import NAMED_PYTHON, SOURCES, VIRTUAL_ENV
from _companion.channel import PIPE_SIZE, Channel

BOOT = """
import sys
if sys.version_info < (3, 10) or "RustPython" in sys.version:
    sys.exit(1)
sys.path[:] = [folder for folder in sys.path if folder]
import marshal
pipes = [int(number) for number in sys.argv[1:]]
del sys.argv[1:]
with open(pipes[0], "rb", closefd=False) as pipe:
    sources = marshal.loads(pipe.read(int.from_bytes(pipe.read(8), "little")))
package = sys.modules["_companion"] = type(sys)("_companion")
for name, source in sources:
    module = sys.modules["_companion." + name] = type(sys)("_companion." + name)
    exec(compile(source, "<_companion." + name + ">", "exec"), vars(module))
    setattr(package, name, module)
module.main(*pipes)
"""
ADVICE = "Install CPython 3.10 or later, and activate its environment or set PYP_PYTHON to it."


class Unavailable(Exception):
    """There is no CPython that works."""


def find_python() -> str:
    own = VIRTUAL_ENV and os.path.join(VIRTUAL_ENV, "bin", "python")
    found = shutil.which(NAMED_PYTHON or own or "python3")
    if found is None:
        raise Unavailable(f"there is no CPython at '{NAMED_PYTHON or own or 'python3'}'. {ADVICE}")
    return os.path.abspath(found)


def start(python: str) -> tuple[subprocess.Popen[bytes], Channel, int, bool]:
    """The process, the way to it, the descriptor whose closing kills it, and whether it has NumPy."""
    (requests, writing), (reading, replies), (watched, lifeline) = os.pipe(), os.pipe(), os.pipe()
    for pipe in (reading, writing):
        # The system may limit the size, which costs only speed.
        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
    theirs = (requests, replies, watched)
    # With -u, what C code prints is in order too.
    flags = ["-u", *["-E"] * sys.flags.ignore_environment, *["-s"] * sys.flags.no_user_site]
    channel, process = Channel(reading, writing), None
    try:
        try:
            # In a session of its own it hears of Ctrl-C only from pyp.
            command = [python, *flags, "-c", BOOT, *map(str, theirs)]
            process = subprocess.Popen(command, pass_fds=theirs, start_new_session=True)
        finally:
            for pipe in theirs:
                os.close(pipe)
        channel.send(SOURCES, [])
        return process, channel, lifeline, channel.receive()
    except BaseException as error:
        channel.close()
        os.close(lifeline)
        if process is not None:
            process.kill()
            process.wait()
        if isinstance(error, (OSError, EOFError)):
            raise Unavailable(f"'{python}' did not start as CPython. {ADVICE}") from None
        raise
