"""Runs random faults and healthy controls, and reports how well the diagnosis does on them."""

import argparse
import json
import random
import shlex
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
DEATHS = ("kill", "hangup", "preempt", "crash", "memory_pressure")


class Campaign:
    def __init__(self, program: str, out: Path) -> None:
        self.program, self.out = program, out

    def stressrig(self, *words: object, quiet: bool = False) -> Any:
        done = subprocess.run(
            [self.program, *map(str, words), "--json"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if quiet else None,
        )
        answer = json.loads(done.stdout)
        if done.returncode not in (0, 1, 3):
            sys.exit(f"stressrig {words[0]} failed: {answer.get('error', done.returncode)}")
        return answer

    def run(self, seed: int, scale: float) -> None:
        rng = random.Random(seed)
        for base, count, more in (
            ("explore_built_in", 168, ()),
            ("explore_ddp", 40, ("--path", "${STRESSRIG_WORK_DIR}/*")),
        ):
            drawn = ("--seed", seed, "--count", round(count * scale), "--shrink-runs", 0)
            self.stressrig("explore", base, *drawn, *more, "--out", self.out)
        for _ in range(round(12 * scale)):
            amount, epochs = rng.randint(4, 16), rng.randint(20, 60)
            changes = (
                f"faults.0.amount={amount}MiB",
                f"cluster.limits.memory.headroom={amount * epochs}MiB",
                "workload.epochs=100",
                "name=leak_to_its_end",
            )
            sets = [word for change in changes for word in ("--set", change)]
            self.stressrig("run", "leak_to_oom", *sets, "--out", self.out, quiet=True)
        for _ in range(round(5 * scale)):
            for control in sorted((HERE.parent / "scenarios/controls").glob("*.yaml")):
                own = rng.randint(1, 1_000_000)
                key = "workload.env.SEED" if "command:" in control.read_text() else "seed"
                self.stressrig(
                    "run", control, "--set", f"{key}={own}", "--out", self.out, quiet=True
                )

    def report(self) -> None:
        subprocess.run([self.program, "score", str(self.out)], check=True)
        cases = self.stressrig("score", self.out)["detectors"][0]["cases"]
        report_times([case for case in cases if case["truth"]])
        report_forecasts(sorted((self.out / "leak_to_its_end").iterdir()))
        peer = shlex.join([sys.executable, str(HERE / "torchrun_root_cause.py")])
        both = self.stressrig("score", self.out / "explore_ddp", "--detector", peer)["detectors"]
        report_torchrun(both[0]["cases"], both[-1]["cases"])


def result_of(run: Path) -> Any:
    return json.loads((run / "result.json").read_text())


def spread(values: list[float]) -> str:
    return f"median {statistics.median(values):.3g}, most {max(values):.3g}" if values else "none"


def class_of(run: Path) -> str:
    kind = result_of(run)["faults"][0]["kind"]
    plan = (run / "plan.yaml").read_text()
    for variant in ("how: spin", "factor: 1.5", "code: 0", "process: launcher"):
        if variant in plan:
            return f"{kind}, {variant}"
    return str(kind)


def report_times(cases: list[Any]) -> None:
    print("\nFrom the onset to the diagnosis")
    groups = defaultdict(list)
    for case in cases:
        if case["right_cause"] and case["latency_s"] is not None:
            run = Path(case["dir"])
            groups[class_of(run), run.parent.name].append(case)
    for (name, job), found in sorted(groups.items()):
        seconds = [case["latency_s"] for case in found]
        if name in DEATHS:
            over = f"; {sum(each > 0.1 for each in seconds)} over 100 ms"
        elif name in ("pause", "hang"):
            over = f"; {sum(each > 2 for each in seconds)} over 2 s"
        elif name.startswith("slow,"):
            over = f"; steps: {spread([case['latency_steps'] for case in found])}"
        else:
            over = ""
        print(f"  {name} on {job}: {len(found)} runs, seconds: {spread(seconds)}{over}")


def report_forecasts(runs: list[Path]) -> None:
    for kind in ("notices", "findings"):
        errors, ways = [], []
        for result in map(result_of, runs):
            culprit = result["ranks"][result["faults"][0]["rank"]]
            for finding in result[kind]:
                if finding["forecast"] and finding["rank"] == culprit["rank"]:
                    epoch = finding["forecast"]["epoch"]
                    errors.append(abs(epoch / culprit["epochs"] - 1))
                    ways.append(finding["step"] / culprit["steps"])
        print(f"\nLeaks to their end: {len(errors)} of {len(runs)} had a forecast in their {kind}")
        print(f"  its error in the last epoch, as a share: {spread(errors)}")
        print(f"  the share of the way at which it came: {spread(ways)}")


def report_torchrun(own: list[Any], peers: list[Any]) -> None:
    answered = {case["dir"] for case in peers if case["answer"]}
    print("\nPyTorch runs that have a culprit")
    for title, chosen in (("all", None), ("where torchrun names one", answered)):
        for name, cases in (("stressrig", own), ("torchrun", peers)):
            runs = [c for c in cases if c["true_ranks"] and (chosen is None or c["dir"] in chosen)]
            times = [case["latency_s"] for case in runs if case["right_rank"]]
            print(f"  {title}: {name} is right in {len(times)} of {len(runs)}; s: {spread(times)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="stressrig")
    parser.add_argument("out", type=Path, help="for the runs; if it has some, only reports on them")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of runs")
    args = parser.parse_args()
    campaign = Campaign(args.program, args.out.resolve())
    if not any(args.out.glob("*/*/result.json")):
        campaign.run(args.seed, args.scale)
    campaign.report()


if __name__ == "__main__":
    main()
