"""The file of true positions, as people and spreadsheets write it."""

import pytest

from covey.core.errors import InputError
from covey.core.goals import Goal
from covey.deploy.trials.truth import COLUMNS, blank_row, read_truth


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (path := tmp_path / "truth.csv").write_bytes(text.encode(encoding))
        return read_truth(path)

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("goal,x,y\ncafé chair,4.1,-3\n", "utf-8"),
        ("Goal;X;Y\r\ncafé chair;4,1;-3\r\n;;\r\n", "cp1252"),
        ("goal\tx\ty\ncafé  chair \t4.1\t\N{MINUS SIGN}3", "utf-16"),
        ('Monday, room 4\n\ny, x, goal, notes\n-3, 4.1, "café chair", "left, low"', "utf-8-sig"),
        ("Room,goal,x,y,Remarks,Date,Name\n4,café chair,4.1,-3,low,3 May,Jo", "utf-8"),
        ("goal,x (cm),y_mm\n# by tape\ncafé chair,410,-3000", "utf-8"),
        ("goal,x,y,z,size_x,size_y,size_z,frame,note\ncafé chair,410 cm,-3m,,,,,,", "utf-8"),
    ],
)
def test_a_place_is_read_however_it_is_written(read, text, encoding):
    [row] = read(text, encoding)
    assert (row.goal, row.at) == ("café chair", pytest.approx((4.1, -3)))
    assert (row.z_m, row.footprint_m, row.height_m, row.frame) == (None, None, None, "")


def test_sizes_frames_and_absence_are_read(read):
    mug, canoe = read(
        "goal,x,y,z,size_x,size_y,size_z,frame\nmug,1,2,0.9,.1,.2,.3,r0\ncanoe,Absent"
    )
    assert (mug.z_m, mug.footprint_m, mug.height_m, mug.frame) == (0.9, (0.1, 0.2), 0.3, "r0")
    assert (canoe.goal, canoe.at) == ("canoe", None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no heading"),
        ("mug,1,2", "no heading"),
        ("goal,x,y,size\nmug,1,2,3", "line 1: the column 'size' is unknown"),
        ("goal,x,y,Height (m)\nmug,1,2,3", "is unknown"),
        ("goal,x,y,frme\nmug,1,2,r0", "Did you mean 'frame'"),
        ("goal,x,y,X\nmug,1,2,3", "two columns"),
        ("goal,x,y\nmug,,", "line 2: 'mug' needs both x and y"),
        ("goal,x,y\n,1,2", "names no goal"),
        ("goal,x,y\nmug,4,1,3,0", "Write decimals with a point"),
        ("goal,x,y\nmug,nan,2", "x cannot be 'nan'"),
        ("goal;x (mm);y (mm)\nmug;4,100;2", "may or may not mark thousands"),
        ("goal,x,y,z\nmug,1,2,90", "z is 90 m, which is too much"),
        ("goal,x,y,size_x\nmug,1,2,0.1", "both size_x and size_y"),
        ("goal,x,y,size_x,size_y\nmug,1,2,0,0", "Give a size above 0"),
    ],
)
def test_what_is_wrong_or_in_doubt_is_refused_with_its_line(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_blank_row_that_goes_by_its_id_has_the_goals_words_as_its_note():
    goals = [
        Goal(f"g{n}", "category", text) for n, text in enumerate(["sofa", "mug", "Mug", "=1+1"])
    ]
    rows = [dict(zip(COLUMNS, blank_row(goal, goals), strict=False)) for goal in goals]
    assert [(row["goal"], row.get("note")) for row in rows] == [
        ("sofa", None),
        ("g1", 'category "mug"'),
        ("g2", 'category "Mug"'),
        ("g3", 'category "=1+1"'),
    ]
