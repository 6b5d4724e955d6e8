"""A search strategy of your own. Install this folder with pip, and then:

covey bench search --strategy covey,nearest-first --perception modelled
"""

from covey.coordination.strategy import Outlook, Prospect


class NearestFirst:
    """Follow up sightings first. Otherwise take the nearest frontier that no teammate has."""

    def choose(self, outlook: Outlook) -> Prospect | None:
        free = [frontier for frontier in outlook.frontiers if outlook.is_free(frontier)]
        options = outlook.sightings or free or outlook.long_shots
        return min(options, key=lambda prospect: prospect.cost_m, default=None)
