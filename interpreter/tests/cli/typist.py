"""Opens a prompt on a new terminal, types each argument at a fresh prompt, and prints all that was shown."""

import os
import signal
import subprocess
import sys

signal.alarm(30)
keyboard, terminal = os.openpty()
prompt = subprocess.Popen([sys.executable, "-q"], stdin=terminal, stdout=terminal, stderr=terminal)
shown = b""
for count, keys in enumerate(sys.argv[1:], start=1):
    # The editor turns bracketed paste on each time it starts to read a line.
    while shown.count(b"\x1b[?2004h") < count:
        shown += os.read(keyboard, 4096)
    os.write(keyboard, keys.encode())
sys.stdout.buffer.write(shown)
sys.exit(prompt.wait())
