"""`covey bench search` and `covey bench draw`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from covey.cli.bench_options import Split, check_workers
from covey.cli.vlm import VlmBudget, VlmCache, VlmModel, VlmSource, VlmTimeout, vlm_for
from covey.core.errors import InputError

if TYPE_CHECKING:
    from covey.bench.search.sources import Selection

_DEFAULT_EPISODES = 9
_EPISODES, _RUNNING = "Episodes", "Running"


class Variant(StrEnum):
    STANDARD = "standard"
    ABSENT = "absent"
    SEQUENCE = "sequence"


def search(
    strategies: Annotated[
        list[str] | None,
        Option(
            "--strategy",
            metavar="A,B,...",
            help="covey by default. The first is the baseline. Each may carry settings and "
            "faults: covey:search.intents=false+loss:0.3",
        ),
    ] = None,
    perception: Annotated[
        str, Option(metavar="NAME", help="owlvit, or the fast stand-in: modelled.")
    ] = "owlvit",
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A key of every robot's config. Repeatable."),
    ] = None,
    faults: Annotated[
        list[str] | None,
        Option("--fault", metavar="FAULT", help="As for covey sim, in every run. Repeatable."),
    ] = None,
    unknown_starts: Annotated[
        bool, Option("--unknown-starts", help="The robots share no frame, and must align.")
    ] = False,
    scenes: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Floor plans, or an --episode-file's buildings. Without it, houses are generated.",
            rich_help_panel=_EPISODES,
        ),
    ] = None,
    episodes: Annotated[
        int | None,
        Option(
            min=1, max=10**5, metavar="N", help="How many: 9 by default.", rich_help_panel=_EPISODES
        ),
    ] = None,
    seed: Annotated[
        int | None,
        Option(
            min=0,
            max=2**32 - 1,
            metavar="N",
            help="No two seeds share an episode. 0 by default.",
            rich_help_panel=_EPISODES,
        ),
    ] = None,
    robots: Annotated[
        int | None,
        Option(min=1, max=32, metavar="K", help="Without it, 2 to 4.", rich_help_panel=_EPISODES),
    ] = None,
    goals: Annotated[
        int | None,
        Option(min=1, max=10, metavar="M", help="Without it, 3 to 5.", rich_help_panel=_EPISODES),
    ] = None,
    split: Annotated[
        Split | None,
        Option(
            help="Tuning has its own seeds, and two thirds of the furniture.",
            rich_help_panel=_EPISODES,
        ),
    ] = None,
    variant: Annotated[
        Variant | None,
        Option(help="All goals but one absent, or 5 to 10 in sequence.", rich_help_panel=_EPISODES),
    ] = None,
    category_given: Annotated[
        bool,
        Option(
            "--category-given",
            help="Tell the robots the category of photos and descriptions.",
            rich_help_panel=_EPISODES,
        ),
    ] = False,
    ticks: Annotated[
        int | None,
        Option(
            min=1, metavar="N", help="The time limit: 500 by default.", rich_help_panel=_EPISODES
        ),
    ] = None,
    props: Annotated[
        bool, Option("--props", help="Furnish with the built-in props.", rich_help_panel=_EPISODES)
    ] = False,
    episode_files: Annotated[
        list[Path] | None,
        Option(
            "--episode-file",
            metavar="PATH",
            help="Saved episodes, or with --scenes those of HM3D-M3 or GOAT-Bench. Repeatable.",
            rich_help_panel=_EPISODES,
        ),
    ] = None,
    workers: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Local processes: by default one a core.",
            callback=check_workers,
            rich_help_panel=_RUNNING,
        ),
    ] = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run on this Dask cluster.", rich_help_panel=_RUNNING),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="A new folder, or one to resume. Without it, one in runs/.",
            rich_help_panel=_RUNNING,
        ),
    ] = None,
    json_file: Annotated[
        Path | None,
        Option(
            "--json", metavar="FILE", help="Write the figures here too.", rich_help_panel=_RUNNING
        ),
    ] = None,
    no_playback: Annotated[
        bool,
        Option("--no-playback", help="Keep no records for covey view.", rich_help_panel=_RUNNING),
    ] = False,
    vlm: VlmSource = None,
    vlm_model: VlmModel = None,
    vlm_timeout: VlmTimeout = None,
    vlm_budget: VlmBudget = None,
    vlm_cache: VlmCache = None,
) -> None:
    """Score search strategies on the same episodes."""
    from covey.bench.cluster import require_dask

    if workers and scheduler:
        raise InputError("--workers is for a local cluster, and --scheduler has its own. Give one.")
    if scheduler:
        require_dask("--scheduler")

    from covey.bench.search.benchmark import run_benchmark
    from covey.bench.search.report import markdown

    drawing = {
        "seed": seed,
        "robots": robots,
        "goals": goals,
        "split": split and split.value,
        "variant": variant and variant.value,
        "category_given": category_given or None,
        "ticks": ticks,
        "props": props or None,
    }
    rules = {name: value for name, value in drawing.items() if value is not None}
    selection = _selection(rules, episodes, scenes, episode_files or [], perception)
    summary = run_benchmark(
        selection,
        ",".join(strategies or ["covey"]),
        perception,
        settings=settings or (),
        faults=faults or (),
        unknown_starts=unknown_starts,
        workers=workers,
        scheduler=scheduler,
        out=out,
        json_file=json_file,
        playback=not no_playback,
        vlm=vlm_for(vlm, vlm_model, vlm_timeout, vlm_budget, vlm_cache),
    )
    if not summary.all_runs and summary.failures and summary.failures[0].is_bad_input:
        raise InputError(summary.failures[0].error)
    print(markdown(summary), end="")
    if summary.unfinished:
        raise Exit(1)


def draw(
    runs: Annotated[
        list[Path],
        Argument(metavar="RUN...", help="Files such as DIR/runs/covey/e0003.json, or folders."),
    ],
) -> None:
    """Draw runs of the search benchmark, each as a PNG beside its file."""
    from covey.bench.search.picture import picture_of, run_files
    from covey.core.files import write_bytes

    for run in (run for path in runs for run in run_files(path)):
        picture = picture_of(run)
        write_bytes(run.with_suffix(".png"), picture)
        print(run.with_suffix(".png"))


def _selection(
    rules: dict[str, Any],
    episodes: int | None,
    scenes: Path | None,
    episode_files: list[Path],
    perception: str,
) -> "Selection":
    """`rules` has the options for drawing episodes that were given."""
    from covey.bench.search.drawn import Rules, drawn_selection
    from covey.bench.search.imported import imported_selection
    from covey.bench.search.saved import saved_selection

    chosen = Rules.model_validate(rules)
    if not episode_files:
        return drawn_selection(chosen, episodes or _DEFAULT_EPISODES, scenes)
    given = [*rules, "episodes"] if episodes else list(rules)
    open_to_choice = ("episodes", "seed", "ticks") if scenes else ()
    if clash := next((name for name in given if name not in open_to_choice), None):
        raise InputError(
            f"--{clash.replace('_', '-')} is for drawing episodes, and an --episode-file is "
            "already drawn. Give one of the two."
        )
    if scenes:
        return imported_selection(
            episode_files, scenes, perception, episodes, chosen.seed, chosen.ticks
        )
    return saved_selection(episode_files)
