"""An external detector that answers what torchrun's "Root Cause" does: a rank, and no cause."""

import json
import re
import sys

in_root_cause = False
for line in sys.stdin:
    text = json.loads(line).get("text", "")
    named = re.match(r"\s*rank\s+: (\d+)", text)
    if "Root Cause (first observed failure)" in text:
        in_root_cause = True
    elif in_root_cause and named:
        in_root_cause = False
        print(json.dumps({"cause": "undetermined", "rank": int(named[1]), "evidence": text}))
