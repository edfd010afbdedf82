"""abusive.py HOW AMOUNT: a job that is hard on whoever observes it, and then fails plainly."""

import mmap
import os
import random
import sys
import time
from pathlib import Path

import stressrig

how, amount = sys.argv[1], int(sys.argv[2])


def flood(piece):
    for _ in range(amount):
        os.write(1, piece)
    os.write(1, b"\n")


def fork():
    """They all live until the pipe is closed."""
    reader, writer = os.pipe()
    action = [(os.POSIX_SPAWN_DUP2, reader, 0)]
    children = [
        os.posix_spawnp("cat", ["cat"], os.environ, file_actions=action) for _ in range(amount)
    ]
    time.sleep(1.1)
    os.close(writer)
    for child in children:
        os.waitpid(child, 0)


def scribble():
    """Its own probe would act on the rubbish, so it makes no call that the probe sees."""
    rng = random.Random(amount)
    pages = []
    for path in Path(os.environ["STRESSRIG_PROBE_FOLDER"]).iterdir():
        if path.is_file() and path.stat().st_size > 0:
            pages.append(mmap.mmap(os.open(path, os.O_RDWR), 0))
    print("RuntimeError: the last words", flush=True)
    for _ in range(100):
        for page in pages:
            fill = rng.choice([b"\xff", b"\x7f", b"\x80", b"\x01" + bytes(7), rng.randbytes(4096)])
            start = rng.choice([0, 8])
            page[start:] = (fill * (len(page) // len(fill) + 1))[: len(page) - start]
        time.sleep(0.01)
    for page in pages:
        page[:] = bytes(len(page))
    os._exit(1)


stressrig.begin()
stressrig.step()
{
    "lines": lambda: flood((b"x" * 99 + b"\n") * 10_000),
    "one_line": lambda: flood(b"x" * 1_000_000),
    "forks": fork,
    "rubbish": scribble,
}[how]()
sys.exit("RuntimeError: the last words")
