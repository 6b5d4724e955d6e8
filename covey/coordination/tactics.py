"""The `[search]` table of a robot's config."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from covey.core.paths import beside
from covey.core.robot import Settings


class Tactics(Settings):
    """For ablations, and for the published rivals. A switch can only take something away."""

    check: Literal["pooled", "single-frame"] = "pooled"  # what a claim rests on
    shared_map: bool = True  # whether teammates' voxels, views and objects are used
    intents: bool = True  # whether teammates' bids are heeded
    glances: bool = True  # whether a robot turns aside to look at unseen space as it passes
    last_check: bool = True  # whether `covey` asks its VLM, if it has one, about doubtful claims
    goal_board: bool = True  # whether `lavira-m3` knows which goals teammates have found
    progress_notes: bool = True  # whether it writes notes for teammates, and reads theirs
    higa_weights: Annotated[str, Field(min_length=1)] | None = None  # from `covey learn higa`

    def found_from(self, config_path: Path) -> Self:
        """With the file that it names checked, and as an absolute path."""
        if self.higa_weights is None:
            return self
        from covey.models.assigner import Network  # here, so that `covey stop` is quick

        weights = beside(config_path, self.higa_weights).absolute()
        Network.read(weights)
        return self.model_copy(update={"higa_weights": str(weights)})
