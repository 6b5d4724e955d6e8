"""Give a live team some goals, and print each result as it comes.

python examples/find_things.py CONFIG toilet "the green chair" --photo mug.jpg
"""

import argparse
import asyncio
import sys

from covey.team import CoveyError, join


async def find(config: str, texts: list[str], photos: list[str], timeout_s: float) -> None:
    async with join(config, timeout_s=timeout_s, with_map=False) as team:
        goals = [await team.add_goal(text) for text in texts]
        goals += [await team.add_photo(path) for path in photos]
        for result in asyncio.as_completed([team.result(goal.id) for goal in goals]):
            goal = await result
            if goal.status == "found" and goal.claim and goal.claim.box:
                x, y, z = goal.claim.box.center
                print(f"{goal.text}: found by {goal.claim.robot} at {x:.2f}, {y:.2f}, {z:.2f}")
            else:
                print(f"{goal.text}: {goal.status}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Give a live team some goals.")
    parser.add_argument("config", help="a TOML file with a [team] table, or a simulation's folder")
    parser.add_argument("goal", nargs="*", help="a category or a description")
    parser.add_argument("--photo", action="append", default=[], help="a picture of a thing")
    parser.add_argument("--timeout", type=float, default=10, help="seconds to wait for a robot")
    given = parser.parse_args()
    try:
        asyncio.run(find(given.config, given.goal, given.photo, given.timeout))
    except CoveyError as error:
        sys.exit(str(error))
