from pathlib import Path

import pytest

from covey.core.errors import CoveyError


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def mosquitto():
    """Skips a test that needs the broker where there is none."""
    from covey.sim.broker import find_mosquitto

    try:
        find_mosquitto()
    except CoveyError as error:
        pytest.skip(str(error))
