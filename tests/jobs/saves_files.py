"""A job without PyTorch, which saves in one of several ways. Arguments: the folder and the way."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import stressrig

STEPS, EVERY = 14, 4
WRITES_ASIDE = ("reads_status", "ignores_status", "tears_cache", "logs_in_thread")
folder, way = Path(sys.argv[1]), sys.argv[2]
rank = int(os.environ.get("RANK", "0"))
state_file = folder / f"state{rank}.ckpt"


def sync_folder(path):
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def write(path, state, sync=True):
    with open(path, "w") as file:
        json.dump(state, file)
        file.flush()
        if sync:
            os.fsync(file.fileno())


def replace(path, state, sync=True):
    write(f"{path}.tmp", state, sync)
    os.replace(f"{path}.tmp", path)
    if sync:
        sync_folder(folder)


def numbered():
    return sorted(folder.glob("ckpt-*[0-9]"), key=lambda path: int(path.name[5:]))


def save_folder(state):
    draft = folder / "draft"
    if way != "stale_draft":
        shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    write(draft / "state", state)
    old = numbered()
    if way == "removes_first":
        for each in old:
            shutil.rmtree(each)
        old = []
    draft.rename(folder / f"ckpt-{state['step']}")
    if way != "unsynced_rename":
        sync_folder(folder)
    for each in old if way != "sorts_names" else ():
        each.rename(folder / "trash")
        if way != "unsynced_rename":
            sync_folder(folder)
        shutil.rmtree(folder / "trash")


def write_aside(step):
    """Files that are no checkpoints."""
    entry = folder / f"cache{step}"
    if way in ("reads_status", "ignores_status") and step % EVERY == 2:
        write(folder / "status", 0)
    elif way == "tears_cache" and step < EVERY:
        if not entry.exists():
            write(entry, 0)
        json.loads(entry.read_text())
    elif way == "logs_in_thread":
        thread = threading.Thread(target=append_to_log)
        thread.start()
        thread.join()


def append_to_log():
    with open(own_log, "a") as log:
        log.write("a step\n")


def save(state):
    if way in WRITES_ASIDE or way in ("safe", "forgets_total", "ignores_it", "needs_flag", "logs"):
        replace(state_file, state)
    elif way == "unsynced":
        replace(state_file, state, sync=False)
    elif way == "in_place":
        write(state_file, state)
    elif way == "copies":
        write(folder / "staged", state)
        shutil.copyfile(folder / "staged", state_file)
    elif way == "moves_in":
        with tempfile.NamedTemporaryFile("w", dir=folder.parent, delete=False) as file:
            json.dump(state, file)
        os.replace(file.name, state_file)
    elif way == "runs_mv":
        write(folder / "next", state, sync=False)
        subprocess.run(["mv", folder / "next", state_file], check=True)
    elif way == "two_files":
        replace(state_file, state)
        replace(folder / "step.json", state["step"])
    elif way == "swallows_errors":
        with contextlib.suppress(OSError):
            write(f"{state_file}.tmp", state)
        os.replace(f"{state_file}.tmp", state_file)
    elif way == "background":
        threading.Thread(target=write, args=(state_file, dict(state))).start()
    elif way != "never":
        shutil.rmtree(folder / "trash", ignore_errors=True)
        save_folder(state)


def load():
    candidates = sorted(folder.glob("ckpt-*")) if way == "sorts_names" else numbered()
    path = candidates[-1] / "state" if candidates else state_file
    if not path.exists() or way == "ignores_it" or (way == "needs_flag" and len(sys.argv) < 4):
        return {"step": 0, "total": 0}
    state = json.loads(path.read_text())
    if way == "two_files":
        steps = folder / "step.json"
        state["step"] = json.loads(steps.read_text()) if steps.exists() else 0
    return {**state, "total": 0} if way == "forgets_total" else state


if way == "dislikes_rank":
    assert "RANK" not in os.environ
    way = "safe"
if way == "reads_status" and (folder / "status").exists():
    json.loads((folder / "status").read_text())
own_log = folder / f"events.{time.time_ns()}"
if way == "logs_in_thread":
    own_log.write_text("a header\n")
state = load()
stressrig.begin()
while state["step"] < STEPS:
    time.sleep(0.03 if way == "background" else 0.001)
    state = {"step": state["step"] + 1, "total": state["total"] * 3 + state["step"] + 1}
    stressrig.step()
    if way in ("logs", "never"):
        with open(folder / "train.log", "a") as log:
            print(time.time(), state, file=log)
    write_aside(state["step"])
    if state["step"] % EVERY == 0:
        save(state)
if way != "never":
    write(folder / f"result{rank}.ckpt", state)
