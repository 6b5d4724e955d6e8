"""Strategies by name: covey's, the published rivals, and those of installed packages."""

from collections.abc import Callable, Sequence
from importlib.metadata import entry_points

from covey.coordination.strategies.goalvlm import GoalVlm
from covey.coordination.strategies.higa.assigners import AtRandom, by_rules
from covey.coordination.strategies.higa.hierarchy import Hierarchy
from covey.coordination.strategies.higa.learned import Higa
from covey.coordination.strategies.rivals import Dm3Nav, EgoSwarm, Lavira, Random, Vlfm
from covey.coordination.strategies.touring import Touring
from covey.coordination.strategy import Strategy
from covey.core.errors import InputError, suggest
from covey.models.assigner import CLONED, TRAINED

CENTRALISED = "co-navgpt"  # `covey.bench` has it

_GROUP = "covey.strategies"
_BUILT_IN: dict[str, Callable[[], Strategy]] = {
    "covey": Touring,
    "random": Random,
    "vlfm": Vlfm,
    "ego-swarm": EgoSwarm,
    "dm3-nav": Dm3Nav,
    "goalvlm": GoalVlm,
    "higa": lambda: Higa(TRAINED),
    "higa-bc": lambda: Higa(CLONED),
    "higa-random": lambda: Hierarchy(AtRandom()),
    "higa-rules": lambda: Hierarchy(by_rules),
    "lavira-m3": Lavira,
}


def strategy_named(name: str, also_offered: Sequence[str] = ()) -> Strategy:
    """A new one, for one robot. `also_offered` are names that the caller would have taken."""
    name = name.lower()
    if name in _BUILT_IN:
        return _BUILT_IN[name]()
    if name == CENTRALISED:
        raise InputError(
            f"The strategy {name} needs one coordinator that commands every robot, and a covey "
            f"team has none. Compare with it in `covey bench search --strategy {name}`, or "
            "choose goalvlm."
        )
    installed = {entry.name.lower(): entry for entry in entry_points(group=_GROUP)}
    if name not in installed:
        known = [*_BUILT_IN, *also_offered, *sorted(installed)]
        raise InputError(f"There is no strategy named {name!r}. {suggest(name, known)}")
    try:
        strategy: Strategy = installed[name].load()()
        strategy.choose  # noqa: B018 (better to fail now than with the robots running)
    except Exception as error:
        raise InputError(
            f"The strategy {name!r} cannot be made from {installed[name].value} ({error!r}). Its "
            "entry point must name a class that takes no arguments and has a `choose` method."
        ) from error
    return strategy
