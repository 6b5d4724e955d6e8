"""`covey bench alignment`."""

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
    from covey.deploy.run_folder import check_folder

    if json_file and not json_file.exists():
        check_folder(json_file, "--json")
    elif json_file and not json_file.is_file():
        raise InputError(f"--json {json_file} is not a file. Name one.")
    rules = Rules(seed=seed, split="tuning" if tuning else "reporting", props=props)
    summary = run_benchmark(rules, pairs, scenes)
    print(markdown(summary), end="")
    if json_file:
        json_file.parent.mkdir(parents=True, exist_ok=True)
        write_json(json_file.resolve(), summary.as_json())
