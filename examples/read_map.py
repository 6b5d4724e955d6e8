"""List the objects that a live team knows, say who mapped what, and save the voxels for NumPy.

python examples/read_map.py CONFIG voxels.npy
"""

import argparse
import asyncio
import sys
from collections import Counter

import numpy as np

from covey.team import CoveyError, join


async def read(config: str, out: str, timeout_s: float) -> None:
    async with join(config, timeout_s=timeout_s) as team:
        snapshot = await team.catch_up()
        team_map = team.map()

    for thing in snapshot.objects:
        x, y, z = thing.box.center
        print(f"{thing.label} at {x:.2f}, {y:.2f}, {z:.2f}")
    mapped: Counter[str] = Counter()
    for piece in team_map.pieces.values():
        mapped.update({robot: int(mask.sum()) for robot, mask in piece.seen_by.items()})
    for robot, voxels in sorted(mapped.items()):
        print(f"{robot} mapped {voxels} voxels")
    np.save(out, team_map.points)
    print(f"Saved the centres of the occupied voxels, in the frame {snapshot.frame}, to {out}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Read a live team's objects and map.")
    parser.add_argument("config", help="a TOML file with a [team] table, or a simulation's folder")
    parser.add_argument("out", help="the .npy file to write")
    parser.add_argument("--timeout", type=float, default=10, help="seconds to wait for a robot")
    given = parser.parse_args()
    try:
        asyncio.run(read(given.config, given.out, given.timeout))
    except CoveyError as error:
        sys.exit(str(error))
