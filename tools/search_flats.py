"""Run `covey sim` once on each of several floor plans, and total the results.

    python -m tools.search_flats PLANS_FOLDER OUT_FOLDER [--runs 10] [--first-seed 100]

Run n takes the n-th plan by name and the n-th seed. Finished runs are kept, so it can be resumed.
"""

import argparse
import itertools
import json
import subprocess
import sys
from pathlib import Path
from statistics import mean, median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plans", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=100)
    options = parser.parse_args()
    if not (plans := sorted(options.plans.glob("*.json"))):
        parser.error(f"{options.plans} holds no .json plans.")

    seeds = range(options.first_seed, options.first_seed + options.runs)
    report([run(plan, seed, options.out) for seed, plan in zip(seeds, itertools.cycle(plans))])


def run(plan: Path, seed: int, out: Path) -> dict:
    for attempt in itertools.count():
        folder = out / f"{plan.stem}-{seed}-{attempt}"
        if not folder.exists():
            arguments = ["--scene", plan, "--seed", str(seed), "--out", folder]
            subprocess.run([sys.executable, "-m", "covey", "sim", *arguments], check=True)
        path = folder / "result.json"
        if path.exists() and (result := json.loads(path.read_text()))["ended"] != "interrupted":
            return result
    raise AssertionError("unreachable")


def report(results: list[dict]) -> None:
    goals = [goal for result in results for goal in result["goals"]]
    robots = [robot for result in results for robot in result["robots"]]
    for kind in ("category", "photo", "description", "all"):
        found = [goal["found"] for goal in goals if kind in (goal["kind"], "all")]
        print(f"Found, {kind}: {sum(found)} of {len(found)}")
    claims = [goal["found"] for goal in goals if goal["claim"]]
    print(f"Claims that the referee refused: {claims.count(False)} of {len(claims)}")
    print(f"SPL: {mean(result['spl'] for result in results):.2f}")
    for key in ("collisions", "teammate_collisions"):
        print(f"{key}: {sum(robot[key] for robot in robots)}")
    print(f"Driven: {sum(robot['path_m'] for robot in robots):.0f} m")
    print(f"Endings: {sorted(result['ended'] for result in results)}")
    print(f"Median ticks: {median(result['ticks'] for result in results)}")
    robot_s = sum(result["ticks"] / 2 * len(result["robots"]) for result in results)
    print(f"Sent: {sum(robot['bytes_sent'] for robot in robots) / robot_s / 1000:.0f} kB/s a robot")


if __name__ == "__main__":
    main()
