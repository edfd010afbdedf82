"""at_terminal.py PROMPT KEYS COMMAND...: types KEYS once the command has shown PROMPT.

Prints all that the terminal has shown, the exit status, and whether its modes are as they were.
"""

import os
import pty
import signal
import sys
import termios

prompt, keys, *command = sys.argv[1:]
signal.alarm(60)
child, terminal = pty.fork()
if child == 0:
    os.environ.update(TERM="xterm", LINES="10", COLUMNS="40", LESS="", LESSHISTFILE="-")
    os.execvp(command[0], command)
shown = b""
try:
    while text := os.read(terminal, 4096):
        if prompt.encode() not in shown and prompt.encode() in shown + text:
            os.write(terminal, keys.encode())
        shown += text
except OSError:
    pass
modes = termios.tcgetattr(terminal)
print(shown)
print(
    "exit",
    os.waitpid(child, 0)[1],
    "cooked",
    bool(modes[1] & termios.OPOST and modes[3] & termios.ECHO),
)
