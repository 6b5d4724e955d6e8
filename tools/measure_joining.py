"""How soon a console that comes late has the whole state, with the default byte budget.

A simulated team searches a whole building for something that is not there. Consoles then join it
one after another, each in a new process. Each must hold every record that one which watched the
search holds, or a later one of its key: even idle robots go on mapping. Run it on an idle machine:

    python -m tools.measure_joining [--scene FILE] [--robots 3]

With --surveyed, stand-ins that hold a map of the whole scene take the place of the search.
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

ABSENT = "canoe"
PATIENCE_S = 120
DRAW_EVERY_S = 0.2


def versions_of(records):
    return {f"{record.origin} {record.key}": record.sequence for record in records}


async def come_late(config, launched_s):
    from covey.team import join  # here, so that it is timed

    stages = {"has started": time.time()}
    async with join(config, timeout_s=PATIENCE_S) as team:
        stages["has the board"] = time.time()
        fetching = asyncio.create_task(team.archive())
        while not fetching.done():  # as the page does, it builds the map while that arrives
            await asyncio.to_thread(team.map)
            await asyncio.wait([fetching], timeout=DRAW_EVERY_S)
        objects, voxels = len(team.snapshot().objects), len(team.map().points)
        stages["has everything"] = time.time()
    report = {
        "seconds": {stage: at_s - launched_s for stage, at_s in stages.items()},
        "size": f"{voxels} voxels and {objects} objects",
        "versions": versions_of(fetching.result().records),
    }
    print(json.dumps(report))


async def watch_search(config):
    from covey.team import join

    async with join(config, timeout_s=PATIENCE_S) as team:
        await team.result((await team.add_goal(ABSENT)).id)
        return (await team.archive()).records


@contextmanager
def searched(scratch, scene, robots):
    """A team's config, and the records that it holds."""
    config = scratch / "run" / "team.toml"
    options = ["--perception", "modelled", "--robots", str(robots), "--out", config.parent]
    options += ["--realtime"]  # or a budget, which runs on simulated time, would send faster
    options += ["--scene", scene] if scene else []
    command = [sys.executable, "-m", "covey", "sim", "--stay", "--no-goals", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as sim:
        try:
            while not config.exists():
                if sim.poll() is not None:
                    sys.exit(sim.returncode)
                time.sleep(0.5)
            yield config, asyncio.run(watch_search(config))
        finally:
            sim.terminate()


@contextmanager
def surveyed(scratch, scene, robots):
    import tomli_w

    from covey.comms.threads import in_thread
    from covey.sim.furniture import load_library
    from covey.sim.stages import open_scene
    from tools import surveyors

    shares, _ = surveyors.survey(open_scene(scene, 0, load_library), robots)
    team, endpoints = surveyors.team_of(shares, mapped=1.0)
    config, records = scratch / "team.toml", team[0].replica.records()
    config.write_text(tomli_w.dumps({"team": {"name": team[0].team.name, "connect": endpoints}}))
    is_over = threading.Event()
    running = in_thread(lambda: asyncio.run(surveyors.run(team, is_over.is_set)))
    try:
        yield config, records
    finally:
        is_over.set()
        running.result()


def measure(config, records, consoles):
    runs = []
    for _ in range(consoles):
        command = [sys.executable, "-m", __spec__.name, "--late", config, str(time.time())]
        runs.append(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))
    megabytes = sum(len(record.compressed) for record in records) / 1e6
    print(f"{runs[0]['size']}, in {megabytes:.2f} MB. From the launch of its process, a console")
    for stage in runs[0]["seconds"]:
        seconds = [run["seconds"][stage] for run in runs]
        print(f"  {stage}: median {statistics.median(seconds):.1f} s, at most {max(seconds):.1f} s")
    wanted = versions_of(records).items()
    whole = sum(all(run["versions"].get(key, -1) >= n for key, n in wanted) for run in runs)
    print(f"{whole} of {consoles} had all {len(wanted)} records")
    return whole == consoles


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scene", type=Path, help="a floor plan or a ROS map, or else a house")
    parser.add_argument("--surveyed", action="store_true", help="for a scene too large to search")
    parser.add_argument("--robots", type=int, default=3)
    parser.add_argument("--consoles", type=int, default=7)
    parser.add_argument("--late", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.late:
        return asyncio.run(come_late(given.late[0], float(given.late[1])))
    team = surveyed if given.surveyed else searched
    with (
        tempfile.TemporaryDirectory() as scratch,
        team(Path(scratch), given.scene, given.robots) as (config, records),
    ):
        return 0 if measure(config, records, given.consoles) else 1


if __name__ == "__main__":
    sys.exit(main())
