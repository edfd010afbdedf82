"""ordinary.py HABIT: healthy jobs that need no framework. Each prints what it has noticed."""

import copy
import ctypes
import importlib.machinery
import importlib.util
import json
import logging
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings

import stressrig


def train():
    stressrig.begin()
    for _ in range(20):
        time.sleep(0.005)
        stressrig.step()


def waits_in_c():
    libc = ctypes.CDLL(None)
    for wait in (lambda: libc.poll(None, 0, 2500), lambda: libc.usleep(2_500_000)):
        train()
        print("returned", wait())


def uses_every_signal():
    train()
    caught = []
    for number in range(signal.SIGRTMIN, signal.SIGRTMAX + 1):
        signal.signal(number, lambda number, _: caught.append(number))
    signal.signal(signal.SIGCONT, lambda number, _: caught.append(number))
    train()
    # A signal does not cut this wait short, so `run` would send its own.
    threading.Event().wait(2.5)
    print("caught", caught)


def looks_at_itself():
    train()
    with open("/proc/self/status") as status:
        print([line for line in status if line.startswith(("SigB", "SigI", "SigC", "Thr", "Tra"))])
    print(sorted(os.listdir("/proc/self/fd")))


def evaluates_in_a_thread():
    nested = {}
    for _ in range(120):
        nested = {"inner": [nested]}

    def evaluate(until):
        while time.monotonic() < until:
            json.dumps(copy.deepcopy(nested))

    for _ in range(3):
        train()
        thread = threading.Thread(target=evaluate, args=(time.monotonic() + 1.8,))
        thread.start()
        thread.join()
    print("evaluated")


def syncs_its_log():
    print("a line", flush=True)
    os.fsync(1)
    print(sys.stdout.seekable(), sys.stdout.tell(), os.fstat(1).st_size)


def pickles_modules():
    for spec in (threading.__spec__, multiprocessing.process.__spec__):
        print(type(pickle.loads(pickle.dumps(spec)).loader), sorted(vars(spec.loader)))
    os.mkdir("jax")
    open("jax/__init__.py", "w").close()
    sys.path.insert(0, ".")
    found = importlib.util.find_spec("jax")
    print(isinstance(found.loader, importlib.machinery.SourceFileLoader))
    print(type(pickle.loads(pickle.dumps(found)).loader), type(__import__("jax").__loader__))


class Target:
    def __getattr__(self, name):
        print("asked for", name)
        raise AttributeError(name)

    def __call__(self):
        warnings.warn("from the caller's caller", stacklevel=3)
        logging.basicConfig(format="%(funcName)s: %(message)s")
        if sys.version_info >= (3, 11):
            logging.warning("likewise", stacklevel=3)


def starts_workers():
    context = multiprocessing.get_context("fork")
    worker = context.Process(target=Target())
    worker.start()
    worker.join()
    with multiprocessing.get_context("spawn").Pool(2) as pool, context.Manager() as manager:
        print(worker.exitcode, pool.map(abs, [-1, -2]), manager.list([3])[0])


def leaves_a_daemon():
    subprocess.Popen(["sleep", "100"], start_new_session=True)
    train()


class CountingError(Exception):
    def __str__(self):
        print("asked for the message")
        return "out of luck"


def fails():
    train()
    raise CountingError


if __name__ == "__main__":
    globals()[sys.argv[1]]()
