"""`covey models`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from covey.cli.help import Commands
from covey.core.errors import InputError

models = Commands("Get the pretrained models ready.")

DetectorName = Annotated[
    str | None,
    Option(
        "--detector",
        metavar="NAME",
        help="owlvit (the default), owlv2, grounding-dino, yolo-world, yoloe, a Hugging Face "
        "model, a folder, a .pt file or module:Class.",
    ),
]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda or mps.")]


@models.command("fetch")
def fetch(
    path: Annotated[
        Path | None, Argument(metavar="[ROBOT.toml]", help="Fetch what this robot will run.")
    ] = None,
    detector: DetectorName = None,
    to: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also copy them here, to carry to a robot.")
    ] = None,
    carried: Annotated[
        Path | None,
        Option("--from", metavar="FOLDER", help="Take them from such a folder, with no network."),
    ] = None,
    device: Annotated[
        str | None, Option(metavar="NAME", help="The robot's. With --to, cpu leaves out 2 GB.")
    ] = None,
    language: Annotated[
        bool, Option("--language", help="Also the models for needs and for speech.")
    ] = False,
) -> None:
    """Download the models now, so that the robot needs no internet later."""
    from covey.agent.config import Perception, RobotConfig, read_settings
    from covey.language.needs import knowledge
    from covey.models import sentences, speech
    from covey.models.carrying import pack, unpack
    from covey.models.catalogue import models_folder
    from covey.models.fetch import fetch_models, needed_folders
    from covey.models.runtime import check_device, choose_device

    if path and detector:
        raise InputError("ROBOT.toml names its own detector. Give it or --detector, not both.")
    if to and carried:
        raise InputError(
            "Give --to on a computer with internet, and --from on the robot, not both."
        )
    if to and to.exists() and not to.is_dir():
        raise InputError(f"--to {to} is a file. Name a folder.")
    # Its goals are left unread, since one of them may need what is yet to be fetched.
    perception = (
        read_settings(path, RobotConfig).perception.found_from(path) if path else Perception()
    )
    if perception.device == "body":
        typer.echo("This robot's body runs the models itself, so there is nothing to fetch.")
        return
    detector, device = detector or perception.detector, check_device(device or perception.device)
    # The robot may have a GPU where this computer has none.
    on_gpu = (device if to else choose_device(device)) != "cpu"
    extras = (sentences.SOURCE, knowledge.SOURCE, speech.SOURCE) if language else ()
    needed = needed_folders(detector, on_gpu) | {extra.path: extra.title for extra in extras}
    if carried:
        unpack(carried, needed)
    fetch_models(detector, on_gpu)
    for extra in extras:
        extra.fetched()
    if to:
        pack(needed, to)
        typer.echo(f"Carry {to} to the robot, and run this there with --from in place of --to.")
        if Path(detector).exists():
            typer.echo(f"{detector} is your own, so carry it too.")
        return
    name, device = _tried(detector, device, perception.threads, perception.calibration)
    typer.echo(f"The models are ready in {models_folder()}, and {name} runs on {device}.")


def _tried(detector: str, device: str, threads: int, calibration: str | None) -> tuple[str, str]:
    """Better to find a fault here than in the field. A plug-in fetches its own weights now."""
    import numpy as np

    from covey.perception.jobs import Detect
    from covey.perception.worker import Worker

    worker = Worker(threads, device, detector, calibration)
    worker.run(Detect(0, np.zeros((480, 640, 3), np.uint8)))
    return worker.detector, worker.device
