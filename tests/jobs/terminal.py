"""terminal.py WRAPPER...: acts as a user with a shell at a terminal, and prints what it sees."""

import fcntl
import os
import pty
import signal
import struct
import sys
import termios

JOB = """
import os, signal, sys, time
def size(*_):
    return "size %dx%d" % tuple(os.get_terminal_size(1))
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGWINCH, signal.SIGINT})
print("terminals:", *[fd for fd in range(3) if os.isatty(fd)])
print(size())
print("typed", input())
while size() != "size 60x20":
    signal.sigwait({signal.SIGWINCH})
print(size())
signal.sigwait({signal.SIGINT})
print("interrupted")
sys.exit(7)
"""


def resize(fd, columns, rows):
    fcntl.ioctl(fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))


def be_the_shell():
    resize(0, 91, 17)
    settings = termios.tcgetattr(0)
    settings[3] &= ~termios.ECHO
    termios.tcsetattr(0, termios.TCSANOW, settings)
    job = os.fork()
    if job == 0:
        os.setpgid(0, 0)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        os.tcsetpgrp(0, os.getpid())
        signal.signal(signal.SIGTTOU, signal.SIG_DFL)
        os.execv(sys.argv[1], [*sys.argv[1:], sys.executable, "-c", JOB])
    while os.WIFSTOPPED(status := os.waitpid(job, os.WUNTRACED)[1]):
        os.killpg(job, signal.SIGCONT)
        print("stopped")
    print("exit", os.WEXITSTATUS(status))
    sys.exit()


signal.alarm(100)
shell, terminal = pty.fork()
if shell == 0:
    be_the_shell()
replies = {"size 91x17": b"hello\n", "size 60x20": b"\x1a", "stopped": b"\x03"}
with open(terminal, newline="\r\n") as screen:
    for line in screen:
        seen = line.removesuffix("\r\n")
        print(seen)
        os.write(terminal, replies.get(seen, b""))
        if seen == "typed hello":
            resize(terminal, 60, 20)
        if seen.startswith("exit"):
            break
