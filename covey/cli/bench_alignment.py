"""`covey bench alignment`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option


def alignment(
    scenes: Annotated[
        Path | None, Option(metavar="DIR", help="Floor plans. Without it, houses are generated.")
    ] = None,
    pairs: Annotated[
        int,
        Option(
            min=1,
            max=10**5,
            metavar="N",
            help="How many of each: overlapping, unrelated and marginal.",
        ),
    ] = 100,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N")] = 0,
    tuning: Annotated[
        bool, Option("--tuning", help="Use the tuning split's seeds and furniture.")
    ] = False,
    props: Annotated[bool, Option("--props", help="Furnish with the built-in props.")] = False,
    json_file: Annotated[
        Path | None, Option("--json", metavar="FILE", help="Write the figures here too.")
    ] = None,
) -> None:
    """Score how well two robots' maps are aligned, and how often wrongly."""
    from covey.bench.alignment.benchmark import run_benchmark
    from covey.bench.alignment.report import markdown
    from covey.bench.search.drawn import Rules
    from covey.core.errors import InputError
    from covey.core.files import write_json

    if json_file and (json_file.is_dir() or not os.access(json_file.parent / ".", os.W_OK)):
        raise InputError(f"--json {json_file} cannot be written. Give a file in a writable folder.")
    rules = Rules(seed=seed, split="tuning" if tuning else "reporting", props=props)
    summary = run_benchmark(rules, pairs, scenes)
    print(markdown(summary), end="")
    if json_file:
        write_json(json_file, summary.as_json())
