from pathlib import Path

import pytest

from covey.core.errors import CoveyError
from tests.live_team import running_team


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return folder


@pytest.fixture(scope="module")
def live_team(tmp_path_factory):
    """Two simulated robots with no goal yet. A module's tests share them, and what they know."""
    with running_team(tmp_path_factory.mktemp("live")) as team:
        yield team


@pytest.fixture(scope="session")
def mosquitto():
    """Skips a test that needs the broker where there is none."""
    from covey.sim.broker import find_mosquitto

    try:
        find_mosquitto()
    except CoveyError as error:
        pytest.skip(str(error))
