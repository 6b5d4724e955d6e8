"""The `[search]` table of a robot's config."""

from typing import Literal

from covey.core.robot import Settings


class Tactics(Settings):
    """Each can only take something away. They are for ablations, and for the published rivals."""

    check: Literal["pooled", "single-frame"] = "pooled"  # what a claim rests on
    shared_map: bool = True  # whether teammates' voxels, views and objects are used
    intents: bool = True  # whether teammates' bids are heeded
    glances: bool = True  # whether a robot turns aside to look at unseen space as it passes
    last_check: bool = True  # whether `covey` asks its VLM, if it has one, about doubtful claims
    goal_board: bool = True  # whether `lavira-m3` knows which goals teammates have found
    progress_notes: bool = True  # whether it writes notes for teammates, and reads theirs
