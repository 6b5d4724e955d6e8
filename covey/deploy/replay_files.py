"""A replay's run folder. Every coordinate in it is in the recording's own frame."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from covey.core.files import write_json
from covey.core.geometry import Box, transform
from covey.deploy.replay import AUTHOR, Finding, Survey, planar
from covey.deploy.replay_picture import draw_overview
from covey.deploy.run_folder import FORMAT, rounded, write_objects, write_ply
from covey.language.understanding import understood
from covey.mapping.blocks import VOXEL_M


def write_survey(
    folder: Path, survey: Survey, source: Path, detector: Mapping[str, object] | None = None
) -> None:
    lens = survey.recording.intrinsics
    write_ply(folder / "map.ply", survey.voxels)
    write_objects(
        folder / "objects.json",
        planar(survey.world_from_cameras[-1]),
        [(known.label, box_in_world(known.box, survey)) for known in survey.objects],
    )
    result = {
        "format": FORMAT,
        "recording": str(source),
        "frames": len(survey.recording),
        "image_size": [lens.width, lens.height],
        "intrinsics": rounded((lens.fx, lens.fy, lens.cx, lens.cy)),
        "depth_scale": survey.recording.units_per_m,
        "range_m": survey.range_m,
        "detector": detector,
        "voxel_m": VOXEL_M,
        "notes": survey.recording.notes,
        "upright_from_world": survey.upright_from_world.round(6).tolist(),
        "goals": [_goal_fields(finding, survey) for finding in survey.findings],
    }
    write_json(folder / "result.json", result)
    draw_overview(folder / "overview.png", survey, source.resolve().name)


def box_in_world(upright: Box, survey: Survey) -> Box:
    """The box along the recording's axes that encloses one along the walls."""
    world_from_upright = np.linalg.inv(survey.upright_from_world)
    center = transform(world_from_upright, np.array(upright.center))
    size = abs(world_from_upright[:3, :3]) @ upright.size
    return Box(tuple(center.tolist()), tuple(size.tolist()))


def _goal_fields(finding: Finding, survey: Survey) -> dict[str, object]:
    goal, claim = finding.goal, finding.claim
    fields = {
        "id": goal.id,
        "kind": goal.kind,
        "text": goal.text,
        "understood": understood(goal),
        "found": claim is not None,
    }
    if claim is None:
        return {**fields, "claim": None}
    cameras = survey.world_from_cameras
    places = transform(survey.upright_from_world, cameras[:, :3, 3])[:, :2]
    frame = int(np.linalg.norm(places - claim.seen_from, axis=1).argmin())
    box = box_in_world(claim.box, survey)
    return {
        **fields,
        "claim": {
            "robot": AUTHOR,
            "pose": rounded(planar(cameras[frame])),
            "object": rounded(box.center),
            "size": rounded(box.size),
            "probability": round(claim.probability, 3),
        },
    }
