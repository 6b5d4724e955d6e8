"""Observations with the oracle's verdicts, grouped by the numbers of robots and goals."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.core.errors import InputError
from covey.core.files import write_bytes
from covey.models.assigner import Array, Observation

_FORMAT = 1


class Batch(NamedTuple):
    """Samples of one shape. Each array has a row for each."""

    seen: Observation
    assigned: Ints  # by the oracle: each robot's goal, or `REST`
    regrets_m: Floats  # of each robot's taking each goal, or resting

    @classmethod
    def of_one(cls, seen: Observation, assigned: Ints, regrets_m: Floats) -> Self:
        halved = Observation(*(each[None].astype(np.float16) for each in seen))
        return cls(halved, assigned[None], regrets_m[None].astype(np.float32))

    @classmethod
    def of_arrays(cls, arrays: Iterable[Array]) -> Self:
        *seen, assigned, regrets_m = arrays
        return cls(Observation(*seen), assigned, regrets_m)

    @property
    def arrays(self) -> list[Array]:
        return [*self.seen, self.assigned, self.regrets_m]


_NAMES = [*Observation._fields, *Batch._fields[1:]]


@dataclass(frozen=True)
class Samples:
    groups: list[Batch]

    @classmethod
    def joined(cls, batches: Iterable[Batch]) -> Self:
        by_shape = defaultdict(list)
        for batch in batches:
            by_shape[batch.regrets_m.shape[1:]].append(batch.arrays)
        alike = (zip(*by_shape[shape], strict=True) for shape in sorted(by_shape))
        return cls([Batch.of_arrays(map(np.concatenate, each)) for each in alike])

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with np.load(path) as file:
                if file["format"] != _FORMAT:
                    raise ValueError(f"its format is {file['format']}")
                groups = range(file["groups"])
                return cls([Batch.of_arrays(file[f"{n}.{x}"] for x in _NAMES) for n in groups])
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(
                f"The samples in {path} cannot be read ({error}). Delete that file, and it will "
                "be made again."
            ) from None

    def write(self, path: Path) -> None:
        arrays = {
            f"{number}.{name}": array
            for number, group in enumerate(self.groups)
            for name, array in zip(_NAMES, group.arrays, strict=True)
        }
        file = io.BytesIO()
        np.savez_compressed(
            file, allow_pickle=False, format=_FORMAT, groups=len(self.groups), **arrays
        )
        write_bytes(path, file.getvalue())

    def __len__(self) -> int:
        return sum(len(group.assigned) for group in self.groups)

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[Batch]:
        """Each sample once, in random order."""
        picks = [
            (group, rows)
            for group in self.groups
            for count in [len(group.assigned)]
            for rows in np.array_split(rng.permutation(count), -(-count // size))
        ]
        for pick in rng.permutation(len(picks)):
            group, rows = picks[pick]
            yield Batch.of_arrays(array[rows] for array in group.arrays)
