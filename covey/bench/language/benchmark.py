"""Put every command to the language layer, with its house's true objects."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator

from covey.bench.language.commands import Command
from covey.bench.language.houses import labelled_items
from covey.bench.language.scoring import Outcome
from covey.core.geometry import Pose
from covey.language.asking import Asker
from covey.language.setting import Setting

# They load what is loaded on first use. None is scored, so no timed answer comes from a cache.
_WARM_UPS = ("go to the door", "2 m ahead of you", "I am thirsty")


def ask_all(commands: Iterable[Command]) -> Iterator[Outcome]:
    by_stand: dict[tuple[int, Pose], list[Command]] = defaultdict(list)
    for command in commands:
        by_stand[command.house, command.robot].append(command)
    for (house, robot), said_there in by_stand.items():
        asker = Asker(Setting(robot, labelled_items(house)))
        for sentence in _WARM_UPS:
            asker.ask(sentence)
        for command in said_there:
            began_s = time.perf_counter()
            answer = asker.ask(command.sentence)
            yield Outcome(command, answer, time.perf_counter() - began_s)
