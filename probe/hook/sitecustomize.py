"""Starts stressrig's hook, and then imports the `sitecustomize` that this file shadows.

Any Python version may load this file, so it uses only syntax that old versions can parse.
"""

import os
import sys

if sys.version_info >= (3, 9):  # noqa: UP036
    try:  # noqa: SIM105
        __import__("_stressrig_hook")
    except Exception:
        pass  # the error cannot be counted without the hook, and the job must still run

_here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _here]

_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
    sys.modules["sitecustomize"] = _this
