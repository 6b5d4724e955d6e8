"""What `covey.team` promises to programs."""

from inspect import getmembers, isclass, isfunction
from typing import get_args, get_type_hints

from covey import team as api

PUBLIC = {name: getattr(api, name) for name in api.__all__}
WITH_INTERNAL_METHODS = api.Box, api.Chat, api.Pose, api.Programmer  # as the docs say


def classes_in(hint):
    if isclass(hint) and hint.__module__.startswith("covey."):
        yield hint
    for each in get_args(hint):
        yield from classes_in(each)


def test_every_class_that_a_call_takes_or_a_state_holds_is_exported():
    states = [each for each in PUBLIC.values() if isclass(each) and each is not api.Archive]
    calls = [api.join, api.Chat.__init__, api.Programmer.__init__] + [
        call
        for each in PUBLIC.values()
        if isclass(each) and each not in WITH_INTERNAL_METHODS
        for name, member in getmembers(each)
        if not name.startswith("_") and isfunction(call := getattr(member, "fget", member))
    ]
    assert api.Plans.start in calls
    hints = [
        hint for each in calls + states for hint in get_type_hints(each, None, PUBLIC).values()
    ]
    named = {each for hint in hints for each in classes_in(hint)}
    assert {api.Pose, api.MapPiece, api.Programmer} <= named <= set(PUBLIC.values())
