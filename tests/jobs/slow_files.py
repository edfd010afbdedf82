"""slow_files.py FIRST END: makes sample-N, and lets each be opened, in order, only after 40 ms."""

import fcntl
import os
import signal
import sys
import time

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
files = [os.open(f"sample-{n}", os.O_CREAT | os.O_RDWR) for n in range(*map(int, sys.argv[1:]))]
for file in files:
    fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
print("ready", flush=True)
while files and signal.sigtimedwait([signal.SIGIO], 60):
    time.sleep(0.04)
    os.close(files.pop(0))
