"""The alignment benchmark's table."""

import math
import statistics

from covey.bench.alignment.benchmark import RIGHT_M, RIGHT_RAD, WRONG_M, WRONG_RAD, Summary, Tally
from covey.bench.alignment.pairs import GROUPS, GROWN_M2
from covey.bench.provenance import measured_on


def markdown(summary: Summary) -> str:
    rules, cpu_s = summary.rules, [each.cpu_s for each in summary.outcomes]
    lines = [
        f"| Pairs | Number | Accepted | Within {RIGHT_M} m and {math.degrees(RIGHT_RAD):g}° "
        f"| Accepted, off by {WRONG_M} m or {math.degrees(WRONG_RAD):g}° |",
        "|---|--:|--:|--:|--:|",
    ]
    for group, kinds in GROUPS.items():
        lines.append(_row(f"**All {group}**", summary.tally(*kinds)))
        lines += (_row(kind, summary.tally(kind)) for kind in kinds)
    lines += [
        "",
        "Overlap is the floor that both maps know, over that of the smaller. In an early pair, a "
        f"map knows under {GROWN_M2:g} m². Errors are at the centre of the peer's map.",
        f"{summary.tours} tours of {summary.flats} flat{'s' * (summary.flats > 1)} "
        f"({summary.scenes or 'generated'}; furniture: {rules.furniture}), --seed {rules.seed} of "
        f"the {rules.split} split, modelled perception.",
        f"CPU time for a pair: median {statistics.median(cpu_s):.2f} s, most {max(cpu_s):.2f} s. "
        f"{measured_on()}.",
    ]
    return "\n".join(lines) + "\n"


def _row(name: str, tally: Tally) -> str:
    share = f" ({tally.right / tally.pairs:.0%})" if tally.right else ""
    return f"| {name} | {tally.pairs} | {tally.accepted} | {tally.right}{share} | {tally.wrong} |"
