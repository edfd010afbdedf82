"""checkpoints.py STRESSRIG DIR [table|sweep|large|sound]: audits how real libraries save.

`table` writes results/checkpoints.md, and exits 1 if a failure does not reproduce.
`sweep` compares the audit of Trainer's crash points with a plain sweep.
`large` measures stressrig's memory and disk use on a checkpoint of 2 GB.
`sound` audits three sound jobs ten times each, and exits 1 unless all pass.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
JOBS = ROOT / "workloads/checkpoints"
WORK = "${STRESSRIG_WORK_DIR}"
CHECKS = ("resume", "preempt", "crash_points", "disk_full", "power_loss")
MIB = 1 << 20


@dataclass(frozen=True)
class Stack:
    title: str
    package: str
    script: Path
    arguments: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    # Puts TMPDIR on another file system than the work folder.
    moves_across: bool = False


TWO_RANKS = ("--ranks", "2")
TRAINER = Stack(
    "`Trainer`", "transformers", JOBS / "hf_trainer_saves.py", flags=("--restart-arg=--resume",)
)
DCP = JOBS / "distributed_checkpoint.py"
LIGHTNING = JOBS / "lightning_saves.py"
SAFETENSORS = Stack("safetensors", "safetensors", JOBS / "safetensors_file.py")
EXAMPLE = Stack("The shipped example", "torch", ROOT / "examples/audit/safe_save.py")
STACKS = (
    Stack("`torch.save`", "torch", JOBS / "torch_save.py"),
    SAFETENSORS,
    TRAINER,
    Stack("Lightning", "lightning", LIGHTNING),
    Stack("Lightning, `TMPDIR` on another file system", "lightning", LIGHTNING, moves_across=True),
    Stack("Accelerate", "accelerate", JOBS / "accelerate_saves.py"),
    Stack("DeepSpeed ZeRO 2, 2 ranks", "deepspeed", JOBS / "deepspeed_saves.py", flags=TWO_RANKS),
    Stack("`dcp.save`, 2 ranks", "torch", DCP, flags=TWO_RANKS),
    Stack("`dcp.async_save`, 2 ranks", "torch", DCP, ("--async-save",), TWO_RANKS),
    EXAMPLE,
)


class Auditor:
    def __init__(self, program: str, folder: Path) -> None:
        self.program, self.folder = program, folder
        self.places = ["--out", str(folder), "--work-dir", str(folder / "work")]

    def command(self, stack: Stack, *flags: str) -> list[str]:
        job = ["python3", str(stack.script), WORK, *stack.arguments]
        return [self.program, "audit", "--json", *self.places, *stack.flags, *flags, "--", *job]

    def call(self, stack: Stack, command: list[str]) -> Any:
        parent = "/dev/shm" if stack.moves_across else self.folder
        with tempfile.TemporaryDirectory(dir=parent) as temporary:
            env = {**os.environ, "TMPDIR": temporary, "DS_ACCELERATOR": "cpu"}
            return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE).stdout)

    def audit(self, stack: Stack, *flags: str) -> Any:
        return self.call(stack, self.command(stack, *flags))

    def reproduces(self, stack: Stack, point: Any) -> bool:
        command = [self.program, "run", "--json", *self.places, point["scenario"]]
        run = self.call(stack, command)["runs"][0]
        fails_to_resume = run["outcome"] in ("failed", "hung")
        has_same_effect = fails_to_resume == (point["effect"] == "cannot_resume")
        return bool(run["verdict"] == "fail" and has_same_effect)


def cell_of(check: Any) -> str:
    if check["verdict"] != "fail":
        return f"{check['verdict']}, {check['tried']} of {check['total']} tried".replace(
            f", {check['total']} of {check['total']} tried", f" ({check['total']})"
        )
    effects = Counter(point["effect"] for point in check["unsafe"])
    names = check["not_restored"] if check["name"] in CHECKS[:2] else []
    found = ", ".join([f"{count} `{effect}`" for effect, count in effects.items()] + names)
    return f"**{len(check['unsafe'])} of {check['total']}**: {found}"


def write_table(auditor: Auditor) -> int:
    rows, tried, missed = [], 0, []
    for stack in STACKS:
        checks = auditor.audit(stack)["checks"]
        cells = [cell_of(check) for check in checks]
        rows.append(f"| {stack.title} | {version(stack.package)} | {' | '.join(cells)} |")
        # The last unsafe point of each effect, in each check.
        for check in checks:
            for point in {each["effect"]: each for each in check["unsafe"]}.values():
                tried += 1
                if not auditor.reproduces(stack, point):
                    missed.append(point["scenario"])
    page = [
        "# How libraries' checkpoints fare in an audit",
        "",
        "`./dev checkpoints DIR` writes this page. It runs [`stressrig audit`](../docs/audit.md)",
        "on the jobs in `workloads/checkpoints/`, on CPUs. Each job uses its library as that",
        "library's manual shows, with a tiny model. A bold cell gives the unsafe points and their",
        "effects. `power_loss` is emulated.",
        "",
        f"| Saved with | Version | {' | '.join(f'`{name}`' for name in CHECKS)} |",
        "|---" * (2 + len(CHECKS)) + "|",
        *rows,
        "",
        "For each effect in each cell, one point was run again from its scenario file, with real",
        f"kills. {tried - len(missed)} of those {tried} failed in the same way.",
    ]
    (ROOT / "results/checkpoints.md").write_text("\n".join(page) + "\n")
    for scenario in missed:
        print("did not reproduce:", scenario)
    return 1 if missed else 0


def compare_with_sweep(auditor: Auditor) -> int:
    only = ("--only", "crash_points")
    audit = auditor.audit(TRAINER, *only)
    audit_cpu = sum(os.times()[2:4])
    sweep = auditor.audit(TRAINER, *only, "--always-kill")
    cpu_ratio = sum(os.times()[2:4]) / audit_cpu - 1
    ours, theirs = (
        [(point["call"], point["when"], point["tried"], point["effect"]) for point in points]
        for points in (audit["checks"][0]["points"], sweep["checks"][0]["points"])
    )
    same = sum(first == second for first, second in zip(ours, theirs))
    print(f"audit {audit['duration_s']:.0f} s, plain sweep {sweep['duration_s']:.0f} s:", end=" ")
    print(f"{sweep['duration_s'] / audit['duration_s']:.2f} times as fast")
    print(f"the sweep took {cpu_ratio:.2f} times the CPU time")
    print(f"the same verdict on {same} of {len(theirs)} points")
    return 0 if ours == theirs else 1


def peak_memory_below(pid: int, peaks: dict[int, int]) -> None:
    """Notes the peak resident memory of each stressrig process at or below `pid`."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return
    if status.startswith("Name:\tstressrig") and "VmHWM:" in status:
        peaks[pid] = int(status.split("VmHWM:")[1].split()[0]) * 1024
        for child in children:
            peak_memory_below(int(child), peaks)


def measure_large(auditor: Auditor) -> int:
    stack = Stack("", "torch", JOBS / "torch_save.py", ("2000",))
    command = auditor.command(stack, "--only", "resume,crash_points", "--saves", "2")
    free, memory, disk = shutil.disk_usage(auditor.folder).free, 0, 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peaks: dict[int, int] = {}
            peak_memory_below(process.pid, peaks)
            memory = max(memory, sum(peaks.values()))
            disk = max(disk, free - shutil.disk_usage(auditor.folder).free)
            time.sleep(0.05)
    print(f"stressrig's processes took at most {memory / MIB:.0f} MiB of memory together")
    print(f"the audit took at most {disk / MIB / 1024:.1f} GiB of disk space")
    return 0 if process.returncode == 1 else 1


def repeat_sound_jobs(auditor: Auditor) -> int:
    times, misses = 10, 0
    for stack in (
        SAFETENSORS,
        Stack("Lightning", "lightning", LIGHTNING),
        replace(EXAMPLE, flags=("--ranks", "4", "--require-power-loss")),
    ):
        passes = sum(auditor.audit(stack)["verdict"] == "pass" for _ in range(times))
        print(stack.title, *stack.flags, f"passed {passes} of {times} audits", flush=True)
        misses += times - passes
    return 1 if misses else 0


def main() -> int:
    parts = {
        "table": write_table,
        "sweep": compare_with_sweep,
        "large": measure_large,
        "sound": repeat_sound_jobs,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stressrig")
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", choices=parts, nargs="?", default="table")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    return parts[args.part](Auditor(args.stressrig, args.folder.resolve()))


if __name__ == "__main__":
    sys.exit(main())
