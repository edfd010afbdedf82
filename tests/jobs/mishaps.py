"""What goes wrong in the test jobs by itself, with no injector."""

import ctypes
import sys
import time

kept = []


def strike(mishap, step):
    """Call it after each step, on the unlucky rank."""
    if mishap == "leaks":
        kept.append(b"x" * (4 << 20))
    elif step != 5:
        return
    elif mishap == "segfaults":
        ctypes.string_at(0)
    elif mishap == "raises":
        raise ValueError("no such label: 7")
    elif mishap == "leaves":
        sys.exit(0)
    elif mishap == "waits":
        time.sleep(120)
