"""Why a goal that is present was not found."""

from covey.bench.search.results import Cause, ClaimResult

_MATCHED = 0.5  # a probability


def cause_of_miss(
    claim: ClaimResult | None, was_seen: bool, target_probability: float, timed_out: bool
) -> Cause:
    if claim:
        return "wrong pose" if claim.on_target else "wrong instance"
    if not was_seen:
        return "never seen"
    return "out of time" if timed_out and target_probability >= _MATCHED else "seen but not matched"
