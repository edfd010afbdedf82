"""Runs jobs of tests/field under `stressrig watch` at default settings, and grades the answers."""

from __future__ import annotations

import argparse
import ast
import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# A job that ends by itself takes far less than this.
TIME_LIMIT_S = 180
# torchrun gives its workers 30 s to exit before it kills them.
SHUTDOWN_TIMEOUT_S = 60


@dataclass(frozen=True)
class Case:
    script: Path
    report: str
    world_size: int
    ends: str
    causes: list[str]
    culprits: list[int]


def read_case(script: Path) -> Case:
    for node in ast.parse(script.read_text()).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "CASE":
            return Case(script.resolve(), **ast.literal_eval(node.value))
    sys.exit(f"{script} has no CASE")


def run(stressrig: Path, case: Case, folder: Path, hang_limit_s: float) -> dict[str, Any]:
    """A job that outlasts its limit gets SIGTERM, as it would from a scheduler."""
    folder.mkdir(parents=True)
    command = [
        *(str(stressrig), "watch", "--result", "result.json", "--"),
        *("torchrun", f"--nproc-per-node={case.world_size}", "--rdzv-backend=c10d"),
        *("--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", str(case.script)),
    ]
    with (folder / "output.log").open("w") as log:
        job = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        try:
            job.wait(hang_limit_s if case.ends == "never" else TIME_LIMIT_S)
        except subprocess.TimeoutExpired:
            job.send_signal(signal.SIGTERM)
            job.wait(SHUTDOWN_TIMEOUT_S)
    result: dict[str, Any] = json.loads((folder / "result.json").read_text())
    return result


def grade(case: Case, result: dict[str, Any]) -> tuple[bool, str]:
    """Whether stressrig was right, and what it said."""
    diagnosis = result["diagnosis"]
    if diagnosis is None:
        return not case.causes and not result["findings"], "no diagnosis"
    ranks = sorted(diagnosis["ranks"])
    right = diagnosis["cause"] in case.causes and case.culprits in ([], ranks)
    return right, f"{diagnosis['cause']} on {ranks}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stressrig", type=Path)
    parser.add_argument("out", type=Path, help="a new folder for the runs")
    parser.add_argument("scripts", type=Path, nargs="+")
    parser.add_argument("--hang-limit", type=float, default=20, metavar="SECONDS")
    options = parser.parse_args()

    faulty: list[bool] = []
    healthy: list[bool] = []
    for case in [read_case(script) for script in options.scripts]:
        folder = options.out / case.script.stem
        right, said = grade(
            case, run(options.stressrig.resolve(), case, folder, options.hang_limit)
        )
        (faulty if case.causes else healthy).append(right)
        wanted = f"{' or '.join(case.causes)} on {case.culprits}" if case.causes else "no finding"
        outcome = "right" if right else f"WRONG, wanted {wanted}"
        print(f"{case.script.stem}: {said}; {outcome}", flush=True)
    print(f"Cause and ranks right in {sum(faulty)} of {len(faulty)} jobs that went wrong.")
    print(f"False alarms in {healthy.count(False)} of {len(healthy)} healthy jobs.")


if __name__ == "__main__":
    main()
