"""`covey doctor`."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covey.core.errors import InputError
from covey.core.text import shown

if TYPE_CHECKING:
    from covey.deploy.doctor import Finding

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}


def doctor(
    path: Annotated[Path, typer.Argument(metavar="ROBOT.toml", help="The robot's config.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    watch_s: Annotated[
        float, typer.Option("--watch", metavar="S", help="How long to watch sensors and peers.")
    ] = 3.0,
) -> None:
    """Check a robot without moving it. The exit status is 1 if a check fails."""
    if not 1 <= watch_s <= 600:
        raise InputError(f"--watch {watch_s:g} is not usable. Give from 1 to 600 seconds.")
    from covey.deploy.doctor import Status, examine

    findings = []
    for finding in examine(path, watch_s):
        findings.append(finding)
        typer.echo(_shown(finding), err=as_json)
    counts = Counter(finding.status for finding in findings)
    is_ready = not counts[Status.FAILED]
    if as_json:
        checks = [finding._asdict() for finding in findings]
        print(json.dumps({"format": 1, "ok": is_ready, "checks": checks}, indent=1))
    else:
        tally = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
        print(f"{'Ready' if is_ready else 'Not ready'}: {tally}.")
    raise typer.Exit(0 if is_ready else 1)


def _shown(finding: "Finding") -> str:
    status = typer.style(f"{finding.status:<8}", fg=_COLOURS[finding.status])
    subject = f"{finding.subject}: " if finding.subject else ""
    remedy = f"\n{'':<21}{shown(finding.remedy)}" if finding.remedy else ""
    return f"{status}{finding.check:<13}{shown(subject + finding.detail)}{remedy}"
