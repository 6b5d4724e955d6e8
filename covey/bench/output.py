"""The tables and the --json file that benchmarks give."""

import json
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from pathlib import Path

from covey.core.errors import InputError
from covey.core.files import write_json
from covey.deploy.run_folder import check_folder


def table(rows: Sequence[Sequence[str]]) -> str:
    """Markdown that also reads well in a terminal. The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in ruled)


def check_json_file(path: Path, keys: Set[str], out: Path | None = None) -> None:
    """It may replace an earlier summary, which is known by its `keys`, and nothing else."""
    if str(path) == "-":
        raise InputError("--json needs a file, since the report takes standard output. Name one.")
    if out:
        from covey.bench.search.folder import needs_place  # slow to import

        if needs_place(out, path):
            raise InputError(f"--json {path} is a place that --out {out} needs. Name another file.")
    if not path.exists():
        check_folder(path, "--json")
    elif not (path.is_file() and (path.stat().st_size == 0 or _has_keys(path, keys))):
        raise InputError(
            f"--json {path} exists, and is not this benchmark's summary. Name another file."
        )


def write_json_file(path: Path, summary: Mapping[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_json(path.resolve(), summary)  # through a link, and not over it


def _has_keys(path: Path, keys: Set[str]) -> bool:
    with suppress(OSError, ValueError, AttributeError):
        return bool(json.loads(path.read_bytes()).keys() >= keys)
    return False
