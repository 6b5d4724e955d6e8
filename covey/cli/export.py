"""`covey export`."""

import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from covey.cli.reaching import Json, Keys, Timeout, team_config
from covey.core.errors import CoveyError, InputError

if TYPE_CHECKING:
    from covey.console.playback.still import Still
    from covey.team.archive import Archive

_log = logging.getLogger(__name__)
_GIF = "The GIF"


def export(
    source: Annotated[
        Path | None,
        Argument(
            metavar="[CONFIG|RUN]",
            help="A run's folder, a benchmark's result, or a live team as for covey status.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write map.ply, map.yaml and map.pgm. By default under runs/."),
    ] = None,
    ply: Annotated[Path | None, Option(metavar="FILE", help="Write the voxels.")] = None,
    ros_map: Annotated[
        Path | None, Option(metavar="FILE.yaml", help="Write a ROS map, and its PGM beside it.")
    ] = None,
    gif: Annotated[Path | None, Option(metavar="FILE", help="Write the run as a GIF.")] = None,
    height_m: Annotated[
        float | None,
        Option(
            "--height",
            metavar="M",
            help="What lies lower is an obstacle. By default, the tallest robot's height.",
        ),
    ] = None,
    from_s: Annotated[
        float, Option("--from", metavar="S", help="Where in the run.", rich_help_panel=_GIF)
    ] = 0.0,
    to_s: Annotated[
        float | None, Option("--to", metavar="S", help="By default its end.", rich_help_panel=_GIF)
    ] = None,
    length_s: Annotated[
        float, Option("--length", metavar="S", help="How long it plays.", rich_help_panel=_GIF)
    ] = 12.0,
    force: Annotated[bool, Option("--force", help="Replace files that exist.")] = False,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Json = False,
) -> None:
    """Write a run's or a live team's map as PLY and as a ROS map, or the run as a GIF."""
    _check_range("--height", height_m, 0.15, 2.5)
    _check_range("--length", length_s, 1, 60)
    _check_range("--from", from_s, 0, math.inf)
    _check_range("--to", to_s, 0, math.inf)
    if to_s is not None and to_s <= from_s:
        raise InputError(f"--to {to_s:g} is not after --from {from_s:g}. Give a later time.")
    if (from_s or to_s) and not gif:
        raise InputError("--from and --to are for --gif, and a map is the final one. Drop them.")
    if ros_map and ros_map.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"--ros-map {ros_map} must end in .yaml. The PGM is named after it.")
    if out:
        ply, ros_map = ply or out / "map.ply", ros_map or out / "map.yaml"
    _check_free(_files(ply, ros_map, gif), force)

    import json

    from covey.deploy.run_folder import claim_folder

    stored = _read(source, keys, timeout)
    film = _film(stored, from_s, to_s, length_s) if gif else None
    if not (ply or ros_map or gif):
        folder = claim_folder(None, "export")
        ply, ros_map = folder / "map.ply", folder / "map.yaml"
    frame = _write_maps(stored, ply, ros_map, height_m) if ply or ros_map else None
    if gif and film:
        from covey.core.files import write_bytes

        gif.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(gif, film)
    files = [str(path) for path in _files(ply, ros_map, gif)]
    print(
        json.dumps({"format": 1, "frame": frame, "files": files}) if as_json else "\n".join(files)
    )


def _check_range(option: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        limits = f"from {least:g} to {most:g}" if math.isfinite(most) else f"{least:g} or more"
        raise InputError(f"{option} {value:g} is not usable. Give {limits}.")


def _files(ply: Path | None, ros_map: Path | None, gif: Path | None) -> list[Path]:
    return [path for path in (ply, ros_map, ros_map and ros_map.with_suffix(".pgm"), gif) if path]


def _check_free(files: list[Path], force: bool) -> None:
    from covey.deploy.run_folder import check_writable

    for number, path in enumerate(files):
        check_writable(path.parent, "The folder")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file, or give the folder to --out.")
        if path.resolve() in (other.resolve() for other in files[:number]):
            raise InputError(f"{path} is named for two things. Give each a file of its own.")
        if path.exists() and not force:
            raise InputError(f"{path} exists. Name another place, or replace it with --force.")


def _read(source: Path | None, keys: Path | None, timeout_s: float) -> "Archive | Still":
    import asyncio

    from covey.console.playback.opening import advice_to_collect, is_run, read_run
    from covey.team import join
    from covey.team.archive import Archive

    if source and is_run(source):
        return read_run(source)
    if source is None and (Path("result.json").exists() or Path("run.covey").exists()):
        return read_run(Path())

    async def gather() -> Archive:
        async with join(team_config(source), keys, timeout_s) as team:
            return await team.archive()

    try:
        return asyncio.run(gather())
    except InputError:
        raise
    except CoveyError as error:
        if advice := advice_to_collect(source or Path()):
            raise CoveyError(f"{error}\nIf the team is no longer running: {advice}") from None
        raise


def _film(stored: "Archive | Still", from_s: float, to_s: float | None, length_s: float) -> bytes:
    from covey.console.gif import render_gif
    from covey.console.playback.history import History
    from covey.team.archive import Archive

    run = History(stored) if isinstance(stored, Archive) else stored
    if not run.duration_s:
        raise InputError("--gif needs a run of robots, and this has no history. Leave it out.")
    to_s = min(run.duration_s, math.inf if to_s is None else to_s)
    if from_s >= to_s:
        raise InputError(
            f"--from {from_s:g} is not before the end, at {to_s:.1f} s. Give an earlier time."
        )
    _log.info("Drawing %.0f s of the run.", to_s - from_s)
    return render_gif(run, from_s, to_s, length_s)


def _write_maps(
    stored: "Archive | Still", ply: Path | None, ros_map: Path | None, height_m: float | None
) -> str:
    """The frame that they are in."""
    from covey.console.exports import DrivenMap, ScannedMap
    from covey.deploy.ros_map import write_ros_map
    from covey.deploy.run_folder import write_ply
    from covey.team.archive import Archive

    final = DrivenMap(stored) if isinstance(stored, Archive) else ScannedMap(stored)
    if not len(final.points):
        raise CoveyError("The team has mapped nothing. Let the robots look around first.")
    _log.info("%s voxels, in the frame %r.", f"{len(final.points):,}", final.frame)
    if final.left_out:
        _log.warning("Left out, as not aligned with that frame: %s.", ", ".join(final.left_out))
    if ros_map:
        ros_map.parent.mkdir(parents=True, exist_ok=True)
        write_ros_map(ros_map, final.occupancy(height_m))
    if ply:
        ply.parent.mkdir(parents=True, exist_ok=True)
        write_ply(ply, final.points)
    return final.frame
