"""The operators' orders that are in force, and which robots are known to have each."""

from collections import defaultdict
from collections.abc import Sequence

from covey.coordination.intents import Progress
from covey.coordination.notes import STOPPED, Home, Order, Send, Stop
from covey.coordination.orders import Orders
from covey.team.robot_states import Member
from covey.team.snapshot import OrderState


class OrderBook:
    """An intent lists only its robot's last few orders, so those of earlier ones are kept."""

    def __init__(self) -> None:
        self._heeded: defaultdict[str, set[str]] = defaultdict(set)  # by robot

    def states(self, orders: Orders, members: Sequence[Member]) -> tuple[OrderState, ...]:
        """Stops come first. A robot's own stop is no order, and shows as why it is paused."""
        bound: defaultdict[Stop | Send | Home, list[Member]] = defaultdict(list)
        for member in members:
            self._heeded[member.name].update(member.intent.heeds if member.intent else ())
            for stop in orders.holding(member.name):
                if stop.cause == STOPPED:
                    bound[stop].append(member)
            if errand := orders.errand(member.name):
                bound[errand].append(member)
        return tuple(
            OrderState(
                id=order.id,
                kind=order.note,
                acknowledged=tuple(m.name for m in bound[order] if self._has(m, order)),
                unacknowledged=tuple(m.name for m in bound[order] if not self._has(m, order)),
                progress={m.name: str(how) for m in bound[order] if (how := _progress(m, order))},
            )
            for order in sorted(bound, key=lambda each: (not isinstance(each, Stop), each.id))
        )

    def _has(self, member: Member, order: Stop | Send | Home) -> bool:
        return (
            order.id in self._heeded[member.name]
            or _progress(member, order) is not None
            or f"{order.note}/{order.id}" in member.diary.learnt
        )


def _progress(member: Member, order: Order) -> Progress | None:
    errand = member.intent.errand if member.intent else None
    return errand if errand and errand.errand_id == order.id else None
