"""The soak's operator, who keeps asking a live team for things and never takes a goal back."""

import asyncio
import itertools
import json
import queue
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Self

import numpy as np

from covey.bench.scale.traces import ABSENT
from covey.comms.threads import in_thread
from covey.sim import album
from covey.team import join

GOAL_EVERY_S = 30.0
_PATIENCE_S = 60.0  # robots that share a few cores may be slow to answer


class Operator:
    """It works in a thread of its own, through `covey.team`, from its first goal on."""

    def __init__(self, run_folder: Path, seed: int) -> None:
        self.goals_given = 0
        self._folder = run_folder
        self._wishes = wishes(run_folder / album.FOLDER, seed)
        self._due: queue.SimpleQueue[str | Path | None] = queue.SimpleQueue()
        self._next_s = 0.0
        self._working: Future[None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._due.put(None)

    def work(self, now_s: float) -> None:
        """Call it on each tick. It raises the error of a goal that the team did not take."""
        self._working = self._working or in_thread(lambda: asyncio.run(self._give_goals()))
        if self._working.done():
            self._working.result()
        if now_s >= self._next_s:
            self._next_s += GOAL_EVERY_S
            self._due.put(next(self._wishes))

    async def _give_goals(self) -> None:
        async with join(self._folder, timeout_s=_PATIENCE_S, with_map=False) as team:
            while wish := self._due.get():  # the radio has a thread of its own
                await (team.add_photo(wish) if isinstance(wish, Path) else team.add_goal(wish))
                self.goals_given += 1


def wishes(things: Path, seed: int) -> Iterator[str | Path]:
    """By turns a thing that is not there, a category, a description and a photo, for ever."""
    listed = json.loads((things / "things.json").read_bytes())["objects"]
    listed = [listed[n] for n in np.random.default_rng([seed, *b"soak"]).permutation(len(listed))]
    kinds: list[list[str] | list[Path]] = [
        list(ABSENT),
        [thing["label"] for thing in listed],
        [" ".join(["the", *thing["attributes"], thing["label"]]) for thing in reversed(listed)],
        [things / thing["photo"] for thing in listed if thing["photo"]],
    ]
    for turn in itertools.count():
        yield from (kind[turn % len(kind)] for kind in kinds if kind)
