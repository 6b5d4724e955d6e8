"""Headings and columns of one's own give the values of the clean list, or an error."""

import csv

import pytest

from covey.core.errors import InputError
from covey.deploy.recordings.tables import read_table

POSE = {"timestamp": "1.5", "tx": "1", "ty": "2", "tz": "3"}
POSE |= {"qx": "0.1", "qy": "0.5", "qz": "0.7", "qw": "-0.5"}
IMAGE = {"timestamp": "1.5", "filename": "rgb/frame 1.png"}
W_LAST, W_FIRST = "1.5,1,2,3,0.1,0.5,0.7,-0.5", "1.5,1,2,3,-0.5,0.1,0.5,0.7"
USUAL = "timestamp,tx,ty,tz,qx,qy,qz,qw"


@pytest.fixture
def read(tmp_path):
    def values(columns, *lines):
        (path := tmp_path / "list.txt").write_text("\n".join(lines))
        rows = read_table(path, "list", list(columns))
        return [dict(zip(columns, row.fields, strict=True)) for row in rows]

    return values


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", " "])
@pytest.mark.parametrize("mark", ["", "#", "# format: "])
@pytest.mark.parametrize(
    ("heading", "row"),
    [
        (
            "time,position.x,position.y,position.z,"
            "orientation.w,orientation.x,orientation.y,orientation.z",
            W_FIRST,
        ),
        (
            "timestamp,p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],"
            "q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z [],v_RS_R_x [m s^-1]",
            f"{W_FIRST},0.2",
        ),
        ("t,px,py,pz,w,x,y,z", W_FIRST),
        ("t,x,y,z,w,x,y,z", W_FIRST),
        ("t,x,y,z,x,y,z,w", W_LAST),
        ("t,x,y,z,w,qx,qy,qz", W_FIRST),
        ("Zeit,PosX,PosY,PosZ,RotW,RotX,RotY,RotZ,position_quality", f"{W_FIRST},9"),
        ("Time stamp (s),x_m,y_m,z_m,q(w),q(x),q(y),q(z)", W_FIRST),
        ("id,timestamp,x,y,z,qx,qy,qz,qw", f"0,{W_LAST}"),
        (f"time,x,{USUAL}", f"8,9,{W_LAST}"),
        ("qw,qx,qy,qz,z,y,x,stamp", "-0.5,0.1,0.5,0.7,3,2,1,1.5"),
    ],
)
def test_a_heading_in_other_words(read, heading, row, mark, separator):
    lines = (line.replace(",", separator) for line in (mark + heading, row))
    assert read(POSE, *lines) == [POSE]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("name", ["", "frame id", "frame #", "exposure time", "speed [m/s]"])
@pytest.mark.parametrize("clean", [POSE, IMAGE], ids=["poses", "images"])
def test_a_column_of_ones_own_may_be_anywhere_and_hold_anything(
    tmp_path, clean, name, separator, quoting
):
    own = ["", "0", "lost track", "lap 2", "lap #2", "a, b; c", "0.5"]
    for place in range(len(clean) + 1):
        for first in range(len(own)):
            table = [list(clean), *(list(clean.values()) for _ in own)]
            for cells, cell in zip(table, [name, *own[first:], *own[:first]], strict=True):
                cells.insert(place, cell)
            with (path := tmp_path / "list.txt").open("w", newline="") as file:
                csv.writer(file, delimiter=separator, quoting=quoting).writerows(table)
            rows = read_table(path, "list", list(clean))
            assert [row.fields for row in rows] == [list(clean.values())] * len(own)


@pytest.mark.parametrize(
    "remark",
    [
        "# format: timestamp filename",
        "# format timestamp filename",
        "# timestamp filename (relative)",
        "# timestamp filename pairs",
        "# the filename follows the timestamp",
        "timestamp\t\tfilename",
        "Image list",
    ],
)
@pytest.mark.parametrize("separator", " \t,")
def test_a_remark_does_not_split_a_path(read, remark, separator):
    assert read(IMAGE, remark, separator.join(IMAGE.values())) == [IMAGE]


@pytest.mark.parametrize(
    "lines",
    [
        ["# time in s, x forward, y left, z up", W_LAST],
        ["# each line is timestamp tx ty tz qw qx qy qz", W_FIRST],
        ["# (timestamp, tx, ty, tz, qw, qx, qy, qz)", "# made on Monday", W_FIRST],
        ["# timestamp, position x y z, quaternion w x y z", W_FIRST],
        ["# format: timestamp tx ty tz qx qy qz qw", f"{W_LAST},0"],
        [f"{W_LAST} ok".replace(",", " "), f"{W_LAST} lost track".replace(",", " ")],
        [f"#,{USUAL}", f"1,{W_LAST}"],
        [f"#,{USUAL}", f"{W_LAST},1"],
        [f"#,{USUAL}", f"{W_LAST},"],
        ["My run", f"{W_LAST} # slow, then fast"],
        [USUAL.replace(",", " | "), W_LAST.replace(",", " | ")],
        ["# t,x,y,z,qw,qx,qy,qz", "s,m,m,m,-,-,-,-", W_FIRST],
        [f"# {USUAL}", W_LAST, "# t x y z qw qx qy qz", W_FIRST],  # two files joined
    ],
)
def test_remarks_among_poses(read, lines):
    assert read(POSE, *lines) == [POSE] * sum(line[0] == "1" for line in lines)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["t,x,y,z,q0,q1,q2,q3", W_FIRST], "line 1: .* which column is qx, qy, qz, qw. Head the"),
        (["# t x y z real i j k", W_FIRST], "which column is qx, qy, qz, qw"),
        (["a,b,c,d,e,f,g,h", W_FIRST], "which column is tx"),
        (["# quaternions are wxyz", W_FIRST], "which column"),
        (["# t position(x,y,z) turn(w,x,y,z)", W_FIRST], "which column"),
        (["t,north,east,down,qx,qy,qz,qw", W_LAST], "which column is tx, ty, tz\\."),
        (["sec,nsec,x,y,z,qx,qy,qz,qw", f"1,{W_LAST}"], "which column is timestamp\\."),
        ([f"{USUAL},qw", f"{W_LAST},1"], "which column is qw\\."),
        ([f"frame id {USUAL}".replace(",", " "), f"0,{W_LAST}"], "9 values, but .* names 10"),
        ([f"id,{USUAL}", f"0,{W_LAST}", W_LAST], "line 3: it has 8 values, but .* names 9"),
        ([f"{USUAL},n", "1.5,,2,3,0,0,1,0,0"], "its tx is empty"),
        ([f"{USUAL},n".replace(",", "\t"), "1.5\t\t2\t3\t0\t0\t1\t0\t0"], "its tx is empty"),
        (["1.5,,2,3,0,0,1,0,0"], "its tx is empty"),
        # R's write.table gives the rows' numbers no name.
        ([USUAL, '"1",0.5,0,0,1,0,0,0,1', '"2",0.6,0,0,1,0,0,0,1'], "a row's number.*heading"),
    ],
)
def test_poses_in_doubt_are_refused(read, lines, message):
    with pytest.raises(InputError, match=message):
        read(POSE, *lines)


def test_the_numbers_that_head_unnamed_columns_are_no_row(read):
    with pytest.raises(InputError, match="line 1: it does not say which column is tx"):
        read(POSE, "0,1,2,3,4,5,6,7", W_LAST)
    assert read(IMAGE, "0,1", "1.5,rgb/frame 1.png") == [IMAGE]
