"""Send a robot to a point, save what its camera sees there, and put it back to work.

python examples/take_a_look.py CONFIG r0 2.0 1.5 view.jpg
"""

import argparse
import asyncio
import sys
from pathlib import Path

from covey.team import CoveyError, Team, join

PATIENCE_S = 300


async def arrival(team: Team, name: str) -> None:
    said = None
    while True:
        robot = next(each for each in team.snapshot().robots if each.name == name)
        if robot.paused == "where it was sent":
            return
        if robot.why != said:
            print(f"{name}: {(said := robot.why)}")
        await asyncio.sleep(1)


async def look(config: str, robot: str, at: tuple[float, float], timeout_s: float) -> bytes:
    async with join(config, timeout_s=timeout_s, with_map=False) as team:
        order = await team.send(robot, at)
        try:
            if order.unacknowledged:
                raise CoveyError(f"{robot} did not acknowledge the order.")
            await asyncio.wait_for(arrival(team, robot), PATIENCE_S)
            jpeg = await team.camera(robot)
        except BaseException:
            await team.stop(robot)  # or the order would outlast this program
            raise
        await team.resume(robot)
        return jpeg


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Have a robot take a look at a place.")
    parser.add_argument("config", help="a TOML file with a [team] table, or a simulation's folder")
    parser.add_argument("robot")
    parser.add_argument("point", nargs=2, type=float, metavar="METRES", help="X and Y")
    parser.add_argument("out", type=Path, help="the JPEG file to write")
    parser.add_argument("--timeout", type=float, default=10, help="seconds to wait for a robot")
    given = parser.parse_args()
    try:
        view = asyncio.run(look(given.config, given.robot, tuple(given.point), given.timeout))
    except (CoveyError, TimeoutError) as error:
        sys.exit(str(error) or f"{given.robot} did not get there, and has been stopped.")
    given.out.write_bytes(view)
    print(f"Saved {given.out}")
