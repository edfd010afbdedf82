"""plain.py MISHAP: a script with no framework, which reports no steps and ends within minutes."""

import sys
import time

from mishaps import strike

for step in range(1, 201):
    time.sleep(0.02)
    print(f"step {step}", flush=True)
    strike(sys.argv[1], step)
