"""Whether the models are here, and how fast they run. Nothing is fetched."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from covey.agent.config import RobotConfig
from covey.core.paths import beside
from covey.deploy.doctor.findings import Check, Finding

_RUNS = 3
_SLOW_M = 1.0  # driven during one detection, beyond which things are passed unseen


def check_models(config: RobotConfig, path: Path) -> Iterator[Finding]:
    # These take seconds to import, and the robot's checks come first.
    from covey.models.fetch import missing_models
    from covey.perception.jobs import Detect
    from covey.perception.worker import Worker

    models, speed, settings = Check("models"), Check("inference"), config.perception
    if config.arena:
        yield models.ok("A robot of the learned team needs no detector.")
        return
    if settings.device == "body":
        yield models.ok("The body's camera detects things itself.")
        return
    if missing := missing_models(settings.detector, settings.device):
        yield models.failed(
            f"The cache lacks {', '.join(missing)}.",
            f"Run `covey models fetch {path}`. Its --to and --from serve a robot with no internet.",
        )
        yield speed.skipped("the models")
        return
    calibration = settings.calibration and beside(path, settings.calibration)
    worker = Worker(settings.threads, settings.device, settings.detector, calibration)
    # Noise, since a plain image is skipped.
    rgb = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    worker.run(Detect(0, rgb))
    yield models.ok(f"{worker.detector} loads on {worker.device}.")
    start_s = time.perf_counter()
    for _ in range(_RUNS):
        worker.run(Detect(0, rgb))
    yield judge_speed((time.perf_counter() - start_s) / _RUNS, config.chassis.max_speed_mps)


def judge_speed(frame_s: float, speed_mps: float) -> Finding:
    check = Check("inference")
    detail = f"{frame_s:.2f} s a frame, in which the robot drives {frame_s * speed_mps:.2f} m."
    if frame_s * speed_mps <= _SLOW_M:
        return check.ok(detail)
    return check.warning(
        detail,
        f"It may pass things unseen. Set chassis.max_speed_mps = {_SLOW_M / frame_s:.2g}, raise "
        "perception.threads, or use a GPU.",
    )
