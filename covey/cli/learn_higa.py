"""`covey learn higa`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option


def higa(
    samples: Annotated[
        int,
        Option(
            min=100, max=10**6, metavar="N", help="To clone from. Each round adds a quarter more."
        ),
    ] = 100_000,
    rounds: Annotated[int, Option(min=0, max=20, metavar="N", help="Of DAgger.")] = 3,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Of everything.")] = 0,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder, or one to resume. Or one in runs/.")
    ] = None,
) -> None:
    """Train the transformer by which the strategy higa gives each robot a goal."""
    from covey.learn.higa.training import Recipe, train  # torch is slow to import

    weights = train(Recipe(samples, rounds, seed), out)
    both = shlex.quote(f"higa,higa:search.higa_weights={weights}")
    print(f"Wrote {weights}. Compare it with the shipped weights by:")
    print(f"covey bench search --perception modelled --strategy {both}")
