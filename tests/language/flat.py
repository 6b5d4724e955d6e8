"""A small flat. The robot stands at the origin and looks along x, so its left is +y."""

import math

from covey.core.geometry import IDENTITY, Box
from covey.language.setting import Item, Setting

CHAIR, TABLE, CUP = (0.5, 0.5, 0.9), (1.0, 1.6, 0.75), (0.1, 0.1, 0.1)


def item(name, x, y, size, *attributes, foot=0.0, yaw=None):
    """Its label is its name up to any colon."""
    box = Box((x, y, foot + size[2] / 2), size)
    return Item(name, name.split(":")[0], box, attributes, yaw)


def setting(*items, robot=IDENTITY):
    return Setting(robot, items)


FLAT = setting(
    item("table:big", 4, 2, TABLE, "wooden", "brown"),
    item("table:small", 4, -3, (0.7, 0.7, 0.7), "glass"),
    item("chair:left", 3.3, 2.5, CHAIR, "red"),
    item("chair:middle", 3.3, 1.6, CHAIR, "blue"),
    item("chair:right", 3.2, -3, CHAIR, "red"),
    item("cup:table", 4, 2.3, CUP, "white", foot=0.75),
    item("cup:shelf", 7, 5, CUP, foot=1.0),
    item("cup:floor", 2, 0, CUP, "green"),
    item("lamp:table", 4, -3, (0.2, 0.2, 0.4), foot=0.7),
    item("lamp:floor", 4, 3.2, (0.3, 0.3, 1.6)),
    item("lamp:hanging", 4, 2, (0.4, 0.4, 0.3), foot=2.0),
    item("box:under", 4.1, 1.8, (0.4, 0.4, 0.3)),
    item("box:free", 1, 4, (0.6, 0.6, 0.5)),
    item("bookcase", 7, 5, (0.4, 1.0, 1.9)),
    item("sofa", 8, 0, (0.9, 2.0, 0.85), "grey", yaw=0.0),
    item("pillow", 8, 0.5, (0.3, 0.4, 0.3), foot=0.45),
    item("plant:left", 8, 1.6, (0.4, 0.4, 1.0)),
    item("plant:right", 8, -1.6, (0.4, 0.4, 1.4)),
    item("plant:front", 9.5, 0, (0.4, 0.4, 0.6)),
    item("television", 11, 0, (0.1, 1.2, 0.7), foot=0.8, yaw=math.pi),
    item("refrigerator", 0, -6, (0.7, 0.7, 1.8)),
    item("stove", -1, -6, (0.6, 0.6, 0.9)),
    item("trash can:kitchen", -2, -6, (0.3, 0.3, 0.5)),
    item("toilet", -3, 3, (0.6, 0.4, 0.8)),
    item("trash can:bathroom", -3, 2.4, (0.3, 0.3, 0.5)),
)
