"""What the shell needs from a mind: the one that searches buildings, or an arena's."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from covey.agent.decision import Decision, Done, Vitals
from covey.agent.feedback import Feedback
from covey.agent.knowledge import Knowledge
from covey.agent.radio import Radio
from covey.comms.records import Packet, Stream
from covey.coordination.notes import Stop
from covey.core.sensors import Observation


class Thinker(ABC):
    knowledge: Knowledge
    radio: Radio

    @abstractmethod
    def step(
        self,
        observation: Observation,
        messages: Iterable[bytes],
        done: Done,
        feedback: Feedback | None,
        /,
    ) -> Decision: ...

    @abstractmethod
    def wait(
        self, now_s: float, messages: Iterable[bytes], done: Done, feedback: Feedback, /
    ) -> Decision:
        """A step with nothing sensed. The robot stands still, and stays in touch."""

    @abstractmethod
    def heed(self, messages: Iterable[bytes], decision: Decision) -> Decision:
        """The last decision, unless the messages that have come since hold a stop."""

    @property
    def mapped_m2(self) -> float:
        return 0.0

    def vitals(self, decision_s: float) -> Vitals:
        return Vitals(decision_s, self.radio.replica.bytes_received, self.mapped_m2)

    def take(self, stop: Stop) -> None:
        """A stop that did not come by radio. The next step, or `heed`, obeys it."""
        self.knowledge.board.post(stop)
        self.radio.write_changes(Stream.BOARD)

    def settle(self, messages: Iterable[bytes], now_s: float) -> list[Packet]:
        """A step that only exchanges records, for a robot that has stopped work."""
        self.radio.listen(messages, now_s)
        self.radio.write_changes(*Stream)
        return self.radio.replica.poll(now_s)
