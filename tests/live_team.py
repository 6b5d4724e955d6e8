"""A small simulated team of real processes, which stays up for an operator.

Use the fixture `live_team`, which the tests of a module share, or `with running_team(folder)`.
"""

import json
import math
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

# A kitchen and a bathroom, with a door between them.
SMALL_FLAT = {
    "areas": [
        {"type": "KITCHEN", "poly": [0, 0, 4.5, 0, 4.5, 4, 0, 4]},
        {"type": "BATHROOM", "poly": [4.6, 0, 7.6, 0, 7.6, 4, 4.6, 4]},
    ],
    "walls": [[4.5, 0, 4.6, 0, 4.6, 4, 4.5, 4]],
    "doors": [[4.48, 1.5, 4.62, 1.5, 4.62, 2.5, 4.48, 2.5]],
}
# The same with no table, whose lamps would hide the fridge and at times be taken for it.
_OPEN_FLAT = SMALL_FLAT | {
    "areas": [SMALL_FLAT["areas"][0] | {"type": "CORRIDOR"}, SMALL_FLAT["areas"][1]]
}
_PATIENCE_S = 600
# Modelled perception errs as the real models do, and at times takes a patch of wall for the fridge.
MOST_WRONG_CLAIMS = 2


@dataclass
class LiveTeam:
    """Its robots are r0, r1, ..., its mission is "sim", and its frame is "scene"."""

    folder: Path  # the run's
    process: subprocess.Popen
    log: Path  # all that `covey sim` has printed

    present = ("toilet", "refrigerator")  # as in every flat
    absent = "canoe"

    @property
    def config(self):
        """An operator's."""
        return self.folder / "team.toml"

    @property
    def things(self):
        """The truth: each one's `label`, `center`, `size`, and `photo` if it has one."""
        return json.loads((self.folder / "things" / "things.json").read_text())["objects"]

    @property
    def pictured(self):
        """The one of `things` that `photo` shows."""
        return next(each for each in self.things if each["label"] == "refrigerator")

    @property
    def photo(self):
        return self.folder / "things" / self.pictured["photo"]

    async def find_pictured(self, team, goal_id):
        """As an operator would, it rejects wrong claims. The right one must follow."""
        for _ in range(MOST_WRONG_CLAIMS + 1):
            claim = (await team.result(goal_id)).claim
            if math.dist(claim.box.xy, self.pictured["center"][:2]) < 0.6:
                return
            await team.reject(goal_id)
        raise AssertionError("Only wrong things were claimed.")

    def wait_for(self, words):
        """Until `covey sim` has printed them."""
        deadline_s = time.monotonic() + _PATIENCE_S
        while words not in (printed := self.log.read_text()):
            assert self.process.poll() is None, printed
            assert time.monotonic() < deadline_s, printed
            time.sleep(0.1)

    def end(self):
        """As Ctrl-C does. It returns the run's result.json."""
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(_PATIENCE_S) == 0, self.log.read_text()
        return json.loads((self.folder / "result.json").read_text())


@contextmanager
def running_team(folder, *options, robots=2, goals=()):
    """In the small flat, with modelled perception. `options` are more of `covey sim`'s."""
    folder.mkdir(parents=True, exist_ok=True)
    scene, run, log = folder / "flat.json", folder / "run", folder / "sim.log"
    scene.write_text(json.dumps(_OPEN_FLAT))
    arguments = ["--scene", scene, "--props", "--perception", "modelled", "--robots", robots]
    arguments += ["--seed", 5]  # a robot starts with all of the fridge in view, for its photo
    arguments += [word for goal in goals for word in ("--goal", goal)] or ["--no-goals"]
    command = [sys.executable, "-m", "covey", "sim", "--stay", "--out", run, *arguments, *options]
    with log.open("w") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
    team = LiveTeam(run, process, log)
    try:
        team.wait_for("It stays until Ctrl-C")
        yield team
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(120)
        process.kill()  # its robots leave when their bodies have gone
        process.wait()
