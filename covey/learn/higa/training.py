"""The stages of `covey learn higa`. Each has its own seed and file, so resuming changes nothing."""

import logging
import math
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from covey.learn.folder import opened
from covey.learn.higa.fitting import fit
from covey.learn.higa.gathering import gather
from covey.learn.higa.samples import Samples
from covey.models.assigner import CLONED, PART, TRAINED, Network

_log = logging.getLogger(__name__)

_SHARD = 5000  # samples, which is the most that an interruption loses
_DAGGER_SHARE = 0.25  # of the first samples, added by each round
_CLONING_EPOCHS, _DAGGER_EPOCHS = 6, 3


@dataclass(frozen=True)
class Recipe:
    samples: int
    rounds: int
    seed: int

    @property
    def options(self) -> dict[str, int]:
        return {f"--{name}": value for name, value in asdict(self).items()}

    @property
    def command(self) -> str:
        return " ".join([f"covey learn {PART}", *(f"{k} {v}" for k, v in self.options.items())])


def train(recipe: Recipe, out: Path | None) -> Path:
    """Returns the last weights. The clone's lie beside them."""
    torch.set_num_threads(1)  # the batches are too small for more, and sums keep their order
    with opened(out, PART, recipe.options) as folder:
        network, shards = None, []
        for stage in range(recipe.rounds + 1):
            label = f"DAgger {stage}/{recipe.rounds}" if stage else "Cloning"
            shards += _gathered(recipe, stage, label, network, folder)
            path = folder / (f"dagger-{stage}.safetensors" if stage else CLONED)
            if not path.exists():
                _fitted(recipe, stage, label, network, shards).write(path, recipe.command)
            network = Network.read(path)
        assert network is not None
        network.write(folder / TRAINED, recipe.command)
        return folder / TRAINED


def _gathered(
    recipe: Recipe, stage: int, label: str, learner: Network | None, folder: Path
) -> list[Path]:
    count = math.ceil(recipe.samples * _DAGGER_SHARE) if stage else recipe.samples
    paths, spls = [], []
    for first in range(0, count, _SHARD):
        paths.append(path := folder / f"samples-{stage}-{first // _SHARD:03}.npz")
        if not path.exists():
            rng = np.random.default_rng([recipe.seed, stage, 1 + first])
            gathered = gather(min(_SHARD, count - first), learner, rng)
            gathered.samples.write(path)
            spls += gathered.spls
            _log.info(
                "%s: %d/%d samples. The %s has an SPL of %.2f in %d episodes (2D simulator).",
                *(label, first + len(gathered.samples), count),
                *("learner" if learner else "oracle", np.mean(spls), len(spls)),
            )
    return paths


def _fitted(
    recipe: Recipe, stage: int, label: str, start: Network | None, shards: list[Path]
) -> Network:
    samples = Samples.joined(group for path in shards for group in Samples.read(path).groups)
    epochs = _DAGGER_EPOCHS if stage else _CLONING_EPOCHS
    rng = np.random.default_rng([recipe.seed, stage, 0])

    def report(epoch: int, error_m: float) -> None:
        _log.info(
            "%s: epoch %d/%d on %d samples. Regrets are off by %.2f m.",
            *(label, epoch, epochs, len(samples), error_m),
        )

    return fit(start or Network.untrained(rng), samples, epochs, rng, report)
