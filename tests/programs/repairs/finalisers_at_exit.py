"""Whatever is left to finalise when a program ends is finalised, even if it is the only such thing."""

import subprocess
import sys

PROGRAMS = {
    "nothing": "print('buffered')",
    "instance": "class A:\n    def __del__(self): print('deleted')\na = A()",
    "cycle": "class A:\n    def __del__(self): print('deleted')\na = A(); a.a = a; del a",
    "later method": "class A: pass\na = A(); A.__del__ = lambda self: print('deleted')",
    "frozen": "import gc, os\nclass A:\n    def __del__(self, w=os.write): w(1, b'deleted')\nos.a = A(); gc.freeze()",
    "generator": "def f():\n    try: yield\n    finally: print('closed')\ng = f(); next(g)",
    "file": "import os\nfile = open(os.dup(1), 'w'); file.write('flushed')",
    "callback": "import weakref\nclass A: pass\na = A(); a.a = a; b = weakref.ref(a, lambda _: print('dead')); del a",
    "replaced stream": "import os, sys\nprint('first', flush=True); sys.stdout = open(os.dup(1), 'w'); print('second')",
}

for name, program in PROGRAMS.items():
    ending = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    print(name, ending.stdout.split(), repr(ending.stderr))
