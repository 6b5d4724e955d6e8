"""A later version's file is refused as that, whatever it holds, and is left as it is.

Saved state, stored runs and the wire are tested beside their code.
"""

import pytest

from covey.agent.loading import load_config
from covey.bench.search.saved import SavedEpisode
from covey.comms.keys import MEMBERSHIP_FILE, load_keys
from covey.console.playback.still import Still
from covey.core.errors import InputError
from covey.deploy.known_objects import read_objects, read_setting
from covey.deploy.trials.collecting import LABEL_FILE, read_label
from covey.language.automata.documents import read_plan
from covey.models.thresholds import read_calibration
from covey.sim.builds import read_team
from covey.sim.plans import load_plan

READERS = {
    "robot.toml": load_config,
    "robots.toml": read_team,
    "errand.toml": read_plan,
    "flat.json": load_plan,
    "objects.json": read_setting,
    "known.json": read_objects,
    "calibration.json": read_calibration,
    "episode.json": lambda path: SavedEpisode.read(path, "episode", "Delete it."),
    "result.json": lambda path: Still(path.parent),
    LABEL_FILE: lambda path: read_label(path.parent),
    MEMBERSHIP_FILE: lambda path: load_keys(path.parent),
}


@pytest.mark.parametrize("name", READERS)
def test_a_newer_format(tmp_path, name):
    text = 'format = 2\ngoals = "new"' if name.endswith(".toml") else '{"format": 2, "goals": 3}'
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=rf"{name}.* format (is )?2\b.*Upgrade covey"):
        READERS[name](tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: text}
