"""The options that several benchmarks have."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option


class Split(StrEnum):
    REPORTING = "reporting"
    TUNING = "tuning"


def check_workers(workers: int | None) -> int | None:
    if workers and workers > 1:
        from covey.bench.cluster import require_dask

        require_dask(f"--workers {workers}")
    return workers


Workers = Annotated[
    int | None,
    Option(
        min=1, metavar="N", help="Local processes: by default one a core.", callback=check_workers
    ),
]
JsonFile = Annotated[
    Path | None, Option("--json", metavar="FILE", help="Write the figures here too.")
]
Scenes = Annotated[
    Path | None, Option(metavar="DIR", help="Floor plans. Without it, houses are generated.")
]
Seed = Annotated[
    int, Option(min=0, max=2**32 - 1, metavar="N", help="No two seeds share an episode.")
]
FlatsSplit = Annotated[
    Split, Option(help="Tuning has its own seeds, and two thirds of the furniture.")
]
Props = Annotated[bool, Option("--props", help="Furnish with the built-in props.")]
