"""Trains a task's policy in rounds. Each has a seed of its own, and ends in a checkpoint.

So a training that is interrupted and resumed comes to the very same weights.
"""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from covey.bench.arena.episodes import draw_episodes
from covey.bench.arena.play import PLAIN, learned, play
from covey.bench.arena.score import Score
from covey.language.learned.missions import EVENTS, TASKS
from covey.language.learned.tracker import Tracker
from covey.learn import checkpoints
from covey.learn.arena.critic import Critic
from covey.learn.arena.imitation import imitate
from covey.learn.arena.mappo import ROUND_TICKS, Mappo
from covey.learn.arena.practice import TEAM_SIZES, Practice, check_tracker
from covey.learn.folder import opened
from covey.models.arena.policy import Policy, file_name

_log = logging.getLogger(__name__)

BEFORE_MAPPO = "before-mappo"  # the folder of the weights that imitation alone gave

_IMITATION_RATE, _POLICY_RATE, _CRITIC_RATE = 3e-3, 3e-4, 3e-3  # each falls to 0 over its stage


@dataclass(frozen=True)
class Course:
    seed: int
    imitation: int  # rounds
    mappo: int
    worlds: int  # for each size of team

    @property
    def options(self) -> dict[str, int]:
        return {f"--{name}": value for name, value in asdict(self).items()}

    def command(self, task: str) -> str:
        options = " ".join(f"{name} {value}" for name, value in self.options.items())
        return f"covey learn arena {task} {options}"


def train(tasks: Sequence[str], course: Course, tracker: Tracker, out: Path | None) -> list[Path]:
    """Gives the weights files. A task's do not depend on which others are trained."""
    torch.set_num_threads(1)  # the networks are too small to gain from more
    for task in tasks:
        check_tracker(tracker, task)
    with opened(out, "arena", {**course.options, "--tracker": tracker.digest}) as folder:
        return [_Training(task, course, tracker, folder).run() for task in tasks]


class _Training:
    def __init__(self, task: str, course: Course, tracker: Tracker, folder: Path) -> None:
        self._task, self._course, self._tracker, self._folder = task, course, tracker, folder
        self._checkpoint = folder / f"{task}.pt"
        self._seeded(0)
        self._policy, self._critic = Policy(task, EVENTS), Critic()
        networks = self._policy.network, self._critic
        groups = [{"params": network.parameters()} for network in networks]
        self._optimiser = torch.optim.Adam(groups, fused=True)
        self._parts = (*networks, self._optimiser)

    def run(self) -> Path:
        course = self._course
        restored = checkpoints.restore(self._checkpoint, self._parts)
        for done in range(restored, course.imitation + course.mappo):
            rng = self._seeded(1 + done)
            practices = [
                Practice(self._task, self._tracker, robots, course.worlds, rng)
                for robots in TEAM_SIZES
            ]
            if done < course.imitation:
                self._imitate(done, practices, rng)
            else:
                self._reinforce(done - course.imitation, practices)
            if done + 1 == course.imitation and course.mappo:
                self._publish(self._folder / BEFORE_MAPPO, mappo_rounds=0)
            checkpoints.save(self._checkpoint, done + 1, self._parts)
        return self._publish(self._folder, course.mappo)

    def _imitate(self, done: int, practices: list[Practice], rng: np.random.Generator) -> None:
        rounds = self._course.imitation
        self._set_rates(_IMITATION_RATE * (1 - done / rounds), 0.0)
        loss = imitate(self._policy, self._optimiser, practices, 0.5**done, rng)
        _log.info("%s: imitation round %d of %d, loss %.3f.", self._task, done + 1, rounds, loss)

    def _reinforce(self, done: int, practices: list[Practice]) -> None:
        """In the first round only the critic learns, or its noise would undo the warm start."""
        rounds = self._course.mappo
        left = 1 - done / rounds
        self._set_rates(_POLICY_RATE * left * (done > 0), _CRITIC_RATE * left)
        reward = Mappo(self._policy.network, self._critic).improve(self._optimiser, practices)
        _log.info("%s: MAPPO round %d of %d, reward %.4f.", self._task, done + 1, rounds, reward)

    def _set_rates(self, *rates: float) -> None:
        for group, rate in zip(self._optimiser.param_groups, rates, strict=True):
            group["lr"] = rate

    def _seeded(self, number: int) -> np.random.Generator:
        rng = np.random.default_rng([self._course.seed, TASKS.index(self._task), number])
        torch.manual_seed(rng.integers(2**63))
        return rng

    def _publish(self, folder: Path, mappo_rounds: int) -> Path:
        course, path = self._course, folder / file_name(self._task)
        frames = mappo_rounds * ROUND_TICKS * course.worlds * len(TEAM_SIZES)
        folder.mkdir(exist_ok=True)
        details = {"mappo_frames": frames, "gru": self._tracker.digest}
        self._policy.write(path, course.command(self._task), details)
        episodes = draw_episodes(self._task, course.worlds, "tuning", course.seed, self._tracker)
        score = Score.of(play(episodes, PLAIN, learned(self._policy), self._tracker).outcomes)
        _log.info("%s: after %s frames of MAPPO, %s.", self._task, f"{frames:,}", score)
        return path
