import math

import numpy as np
import pytest

from covey.coordination.heat import cells_of, heat_of
from covey.coordination.notes import NOTES, decode, encode
from covey.core.geometry import IDENTITY, Box, Pose
from covey.language.asking import Asker
from covey.language.setting import Item, Setting


def test_a_distribution_crosses_the_radio_and_moves_with_its_frame():
    sofa = Item("o1", "sofa", Box((3, 0, 0.4), (1, 2, 0.8)))
    belief = Asker(Setting(IDENTITY, (sofa,))).ask("2 m to the left of the sofa").belief
    sent = encode(heat_of("g0", "r0", belief, 0.0))
    assert len(sent) < 2200

    ours_from_theirs = Pose(500, -20, math.pi / 3)
    centres, shares = cells_of(decode(NOTES, sent).moved(ours_from_theirs))
    true_centres, true_shares = belief.heat()
    np.testing.assert_allclose(centres, list(map(ours_from_theirs.place, true_centres)), atol=0.01)
    np.testing.assert_allclose(shares, true_shares, atol=0.005)
    assert centres[shares.argmax()] == pytest.approx(ours_from_theirs.place((3, 2)), abs=0.15)
