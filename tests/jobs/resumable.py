"""Adds up its step numbers, and keeps the sum in a checkpoint. Arguments give it flaws."""

import os
import random
import signal
import sys
import time
from pathlib import Path

flaws = set(sys.argv[1:])
if "silent" not in flaws:
    import stressrig

folder = Path(os.environ.get("KEEP_IN", os.environ["STRESSRIG_WORK_DIR"]))
checkpoint = folder / "checkpoint"
step = total = 0
if checkpoint.exists() and ("--resume" in flaws or "needs_no_flag" in flaws):
    step, total = map(int, checkpoint.read_text().split())
    total += "miscounts" in flaws
    step += 3 * ("skips" in flaws)
    if "silent" not in flaws:
        stressrig.resume(step)


def save():
    (folder / "new").write_text(f"{step} {total}")
    (folder / "new").replace(checkpoint)


told = []
signal.signal(signal.SIGUSR1, lambda *_: told.append(True))
signal.signal(signal.SIGTERM, lambda *_: told.append(True))
while step < 20:
    step += 1
    total += step
    print(f"step {step}")
    if "silent" not in flaws:
        stressrig.step()
    if step % 5 == 0 or told:
        save()
    if told:
        sys.exit(0)
    # It waits to be ended here, so that no test depends on how fast that comes.
    if step == 7 and "waits" in flaws and "--resume" not in flaws:
        print("low on memory")
        while not told:
            time.sleep(0.01)
        save()
        sys.exit(0)
(folder / "result").write_text(str(total + (random.random() if "unseeded" in flaws else 0)))
