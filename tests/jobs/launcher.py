"""launcher.py RANKS RESTARTS COMMAND...: starts ranks, ends all if one fails, and tries again."""

import os
import subprocess
import sys
import time

ranks, restarts, *command = sys.argv[1:]
for attempt in range(int(restarts) + 1):
    common = {**os.environ, "WORLD_SIZE": ranks, "ATTEMPT": str(attempt + 1)}
    children = [
        subprocess.Popen(command, env={**common, "RANK": str(rank), "LOCAL_RANK": str(rank)})
        for rank in range(int(ranks))
    ]
    codes = [None]
    while None in codes and not any(codes):
        time.sleep(0.02)
        codes = [child.poll() for child in children]
    if not any(codes):
        sys.exit(0)
    for child in children:
        child.terminate()
        child.wait()
sys.exit(1)
