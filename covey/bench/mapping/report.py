"""The mapping benchmark's tables."""

from covey.bench.mapping.benchmark import RECORDED, SCANS, SIMULATED, Heat, Summary
from covey.bench.mapping.exploration import ROBOTS
from covey.bench.mapping.race import Entrant
from covey.bench.mapping.traffic import LISTED_VOXEL_BYTES, Traffic
from covey.bench.output import table
from covey.bench.provenance import measured_on

_READINGS = {RECORDED: "Recorded frames", SIMULATED: "Simulated frames", SCANS: "Simulated scans"}
_MAPPERS = {
    Entrant.COVEY: "covey",
    Entrant.OCTOMAP: "pyoctomap",
    Entrant.OPEN3D: "Open3D, surface only",
}
_LINKS = {RECORDED: "Recorded frames, each sent at once", SIMULATED: "Simulated exploration"}


def markdown(summary: Summary) -> str:
    parts = []
    for name, heat in summary.heats.items():
        parts += [
            f"{_READINGS[name]}: {heat.count} of {heat.size}, to {heat.range_m:g} m, in "
            f"{heat.passes} passes.",
            _speeds(heat),
        ]
    if agreements := _agreements(summary):
        heading = ["Against OctoMap", "Occupied: recall", "Within a voxel", "Precision"]
        parts.append(table([[*heading, "Free: recall"], *agreements]))
    heading = ["One link", "Changed voxels", f"kB at {LISTED_VOXEL_BYTES} bytes each", "kB sent"]
    links = [[_LINKS[name], *_traffic(each)] for name, each in summary.traffic.items()]
    parts += [table([[*heading, "Share"], *links]), "\n".join(_notes(summary))]
    return "\n\n".join(parts) + "\n"


def _speeds(heat: Heat) -> str:
    ours_ms = heat.mappers[Entrant.COVEY].median_ms
    rows = [
        [
            _MAPPERS[mapper],
            f"{each.median_ms:.2f}",
            f"{each.mean_ms:.2f}",
            f"{each.median_ms / ours_ms:.1f}",
            f"{each.size_bytes / 1e6:.1f}",
        ]
        for mapper, each in heat.mappers.items()
    ]
    return table([["Mapper", "Median ms", "Mean ms", "Times covey's median", "MB"], *rows])


def _agreements(summary: Summary) -> list[list[str]]:
    return [
        [
            _READINGS[name],
            *map(_percent, (found.occupied_recall, found.occupied_recall_within_a_voxel)),
            *map(_percent, (found.occupied_precision, found.free_recall)),
        ]
        for name, heat in summary.heats.items()
        if (found := heat.mappers[Entrant.COVEY].agreement)
    ]


def _percent(share: float | None) -> str:
    return "none" if share is None else f"{share:.1%}"


def _traffic(traffic: Traffic) -> list[str]:
    sent, listed = traffic.sent_bytes, traffic.listed_bytes
    share = f"1/{listed / sent:.0f}" if sent else "none"
    return [f"{traffic.changed_voxels:,}", f"{listed / 1000:,.0f}", f"{sent / 1000:,.0f}", share]


def _notes(summary: Summary) -> list[str]:
    rules = summary.rules
    notes = [
        "Times are of one core's CPU for a reading, in its best pass from an empty map. covey's "
        "include carving and change tracking. The rivals' leave out putting a reading in their "
        "form.",
        f"{ROBOTS} agents explored a flat ({summary.scenes or 'generated'}; furniture: "
        f"{rules.furniture}) for {summary.ticks} ticks ({summary.ended}), --seed {rules.seed} of "
        f"the {rules.split} split, modelled perception. {measured_on()}.",
        *(f"Left out: {_MAPPERS[rival]}. {reason}" for rival, reason in summary.absent.items()),
    ]
    if RECORDED not in summary.heats:
        notes.append("To add real frames, give --recording PATH, as for covey replay.")
    return notes
