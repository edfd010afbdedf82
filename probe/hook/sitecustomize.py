"""Starts stressrig's hook, and then steps aside for the `sitecustomize` that this one hides.

Any Python may load this file, so it has nothing in it that an old one cannot parse.
"""

import os
import sys

if sys.version_info >= (3, 9):  # noqa: UP036
    __import__("_stressrig_hook")

_here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _here]

_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
    sys.modules["sitecustomize"] = _this
