"""An external detector: names the rank that is furthest behind once all have been still for 1 s.

stressrig score results/runs --cause hang --detector 'python3 idle_rank.py'
"""

import json
import sys

still: dict[int, tuple[int, int]] = {}  # by rank: its step, and the collectives begun in it
ranks: set[int] = set()
told: set[int] = set()

for line in sys.stdin:
    seen = json.loads(line)
    rank = seen["rank"]
    if seen["type"] == "start" and seen["process"] == "trainer":  # also after each restart
        still.pop(rank, None)
        told.discard(rank)
    elif seen["type"] == "step":
        ranks.add(rank)
        still.pop(rank, None)
    elif seen["type"] == "activity" and seen["still_s"] > 1:
        still[rank] = (seen["step"], seen["collectives"])
        last = min(still, key=lambda each: still[each])
        if ranks and set(still) == ranks and last not in told:
            told.add(last)
            evidence = f"furthest behind, at step {still[last][0]}"
            print(json.dumps({"cause": "hang", "rank": last, "evidence": evidence}), flush=True)
