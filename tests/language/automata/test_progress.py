from hypothesis import given, settings
from hypothesis import strategies as st

from covey.language.automata.plan import State, Table, Transition, Wait
from covey.language.automata.progress import EventRecord, Progress
from tests.language.automata.plans import (
    BELL,
    HOME,
    any_order,
    automaton_of,
    either,
    finished_at,
    flows,
    standing,
    then,
    until,
)

NEVER = Wait(event="never")
thorough = settings(max_examples=150, deadline=None, derandomize=True)


class Robot:
    def __init__(self, automaton, name, records=()):
        self.automaton, self.name, self.records = automaton, name, list(records)

    @property
    def progress(self):
        return Progress(self.automaton, self.records)

    @property
    def due(self):
        state = self.progress.state
        return " ".join(state.active) or state.name

    @property
    def to_go(self):
        return self.automaton.events_to_end[self.progress.state.name]

    def sees(self, events):
        for event in events.split():
            record = self.progress.record(self.automaton.event_named(event), self.name)
            assert record, f"{event} means nothing to {self.name}"
            self.records.append(record)
        return self


def healed(*robots):
    return Robot(robots[0].automaton, "all", (r for robot in robots for r in robot.records))


def partitioned(body, before, *sides):
    team = Robot(automaton_of(body), "team").sees(before)
    robots = [Robot(team.automaton, f"r{n}", team.records).sees(e) for n, e in enumerate(sides)]
    return healed(*robots)


def table(*transitions):
    rows = [row.split() for row in transitions]
    names = dict.fromkeys(name for source, _, target in rows for name in (source, target))
    return Table(
        states=[State(name=name, is_final=name == "end") for name in names],
        transitions=[Transition(source=s, event=e, target=t) for s, e, t in rows],
    )


def test_work_in_any_order_adds_up():
    flow = then("a", any_order("b", then("c", "d"), "e"), HOME)
    assert partitioned(flow, "a", "b", "c d").due == "e"
    assert partitioned(flow, "a", "b", "c d", "e c").due == "home"


def test_the_side_that_got_further_is_followed():
    flow = then(either(then("a", "b"), then("c", "d")), "e", HOME)
    assert partitioned(flow, "", "a", "c d e").due == "home"
    assert partitioned(flow, "", "a", "c").due == "b d"


def test_the_other_branch_stands_in_for_one_that_is_undone():
    flow = then(either("a", "b"), "c", HOME)
    for gone in "ab":
        assert partitioned(flow, "", "a", "b").sees(f"c undone:{gone}").due == "home"
    for both in ("undone:a undone:b", "undone:b undone:a"):
        assert partitioned(flow, "", "a", "b").sees(f"c {both}").due == "a b"


def test_an_undoing_reaches_the_side_that_went_on():
    assert partitioned(then("a", "b", "c", HOME), "a", "undone:a", "b c").due == "a"
    assert partitioned(any_order("a", "b"), "", "a undone:a", "b").due == "a"
    assert partitioned(any_order("a", "b", "c"), "a", "undone:a", "b", "c").due == "a"


def test_an_undoing_spares_a_find_that_its_author_never_knew():
    flow = then(any_order("a", "b"), HOME)
    assert partitioned(flow, "", "a undone:a b", "b undone:b a").due == "home"
    assert partitioned(flow, "a", "undone:a a", "b undone:a").due == "home"


def test_a_mission_that_one_side_completed_stays_complete():
    team = partitioned(then("a", "b"), "a", "undone:a", "b")
    assert team.due == "complete"
    assert team.progress.record("undone:a") is None


def test_a_bell_that_both_sides_heard_rang_once():
    flow = then(BELL, "a", BELL, HOME)
    assert partitioned(flow, "", "bell a", "bell").to_go == 2
    assert partitioned(flow, "", "bell a bell", "bell").due == "home"


def test_a_table_that_commits_to_a_branch_takes_the_further():
    fork = table("s left l", "l on end", "s right r1", "r1 up r2", "r2 over end", "r2 trip s")
    assert partitioned(fork, "", "left", "right up over").due == "end"
    assert partitioned(fork, "", "left on", "right").due == "end"
    assert partitioned(fork, "right up", "trip right", "trip").due == "r1"


def test_a_table_does_not_jump_to_a_branch_that_the_team_has_left():
    fork = table("s left l", "l on m", "m on end", "s right r", "r over end", "r trip s")
    assert partitioned(fork, "", "left", "right").sees("trip").due == "s"


def test_nothing_is_written_for_an_event_that_means_nothing_now():
    robot = Robot(automaton_of(then("a", BELL, HOME, "b")), "r0")
    for event in ("bell", "done:b", "undone:a", "gong"):
        assert robot.progress.record(event) is None
    assert robot.sees("a undone:a").progress.record("undone:a") is None
    assert robot.sees("a bell home").progress.record("undone:home") is None


def test_two_robots_that_see_one_event_write_one_record():
    progress = Progress(automaton_of(then(BELL, BELL)))
    assert progress.record("bell").id == progress.record("bell").id
    assert progress.record("bell").id != progress.record("bell", "again").id


def test_a_record_waits_for_those_that_it_follows():
    robot = Robot(automaton_of(any_order("a", "b", "c")), "r0").sees("a b")
    assert Robot(robot.automaton, "r1", robot.records[1:]).due == "a b c"


def test_records_that_do_not_fit_change_nothing():
    robot = Robot(automaton_of(then("a", "b", "c")), "r0").sees("a")
    first = robot.records[0].id
    robot.records += [
        EventRecord(event="done:c", follows=[first, first]),
        EventRecord(event="undone:zebra"),
        EventRecord(event="done:b", follows=["0" * 16]),
    ]
    assert robot.due == "b"
    assert robot.sees("b").due == "c"


def test_a_long_mission_needs_no_recursion():
    records = []
    for event in ["done:a", "undone:a"] * 600 + ["done:a"]:
        records.append(EventRecord(event=event, follows=[r.id for r in records[-1:]]))
    assert Robot(automaton_of(then("a", "b")), "r0", reversed(records)).due == "b"


@st.composite
def tables(draw):
    """A chain to the end, with any other transitions among its states."""
    names = [*(f"s{n}" for n in range(draw(st.integers(2, 6)))), "end"]
    moves = st.tuples(st.sampled_from(names[:-1]), st.sampled_from("abcd"))
    targets = draw(st.dictionaries(moves, st.sampled_from(names), max_size=10))
    chain = {
        (source, draw(st.sampled_from("abcd"))): names[n + 1] for n, source in enumerate(names[:-1])
    }
    return table(*(f"{s} {e} {t}" for (s, e), t in (chain | targets | chain).items()))


def work(robot, random, undoing):
    progress = robot.progress
    events = [e for e in robot.automaton.events if e != NEVER.event]
    events = [event for event in events if undoing or not event.startswith("undone:")]
    records = [r for event in events if (r := progress.record(event, robot.name))]
    if records:
        weights = [0.3 if record.event.startswith("undone:") else 1 for record in records]
        robot.records += random.choices(records, weights)


def wandering_team(body, random, undoing=True):
    """Robots that work, and now and then hear some or all of what one other knows."""
    automaton = automaton_of(body)
    robots = [Robot(automaton, f"r{n}") for n in range(random.randint(2, 4))]
    for _ in range(random.randint(4, 24)):
        robot, other = random.sample(robots, 2)
        if random.random() < 0.7:
            work(robot, random, undoing)
        else:
            loss = random.choice([0, 0, 0.3])
            robot.records += [record for record in other.records if random.random() >= loss]
    return robots


def split_team(flow, random, undoing):
    """Sides that work together, and then apart."""
    team = Robot(automaton_of(flow), "team")
    for _ in range(random.randint(0, 3)):
        work(team, random, undoing=True)
    sides = [Robot(team.automaton, f"r{n}", team.records) for n in range(random.randint(2, 4))]
    for side in sides:
        for _ in range(random.randint(0, 5)):
            work(side, random, undoing)
    return sides


def earlier_than(record, records):
    by_id = {each.id: each for each in records}
    known, queue = set(), list(record.follows)
    while queue:
        if (record_id := queue.pop()) not in known:
            known.add(record_id)
            queue += by_id[record_id].follows
    return known


randoms = st.randoms(use_true_random=True)


@thorough
@given(flows() | tables(), randoms)
def test_robots_agree_on_a_valid_run_however_records_arrive(body, random):
    team = healed(*wandering_team(body, random))
    agreed = team.progress
    for _ in range(3):
        heard = [EventRecord.model_validate(r.model_dump()) for r in team.records * 2]
        random.shuffle(heard)
        other = Progress(team.automaton, heard)
        assert (other.state, other.history) == (agreed.state, agreed.history)

    state = team.automaton.start
    for place, record in enumerate(agreed.history):
        state = team.automaton.moves[state][record.event]
        later = {each.id for each in agreed.history[place + 1 :]}
        assert not later & {record.id, *earlier_than(record, team.records)}
    assert state == agreed.state.name


@thorough
@given(flows() | tables(), randoms)
def test_the_team_can_always_finish_and_in_a_valid_order(body, random):
    team = healed(*wandering_team(body, random))
    automaton = team.automaton
    for _ in range(team.to_go):
        if moves := automaton.moves[team.progress.state.name]:
            team.sees(min(moves, key=lambda event: automaton.events_to_end[moves[event]]))
    assert team.progress.state.is_final
    if not isinstance(body, Table):
        events = [record.event for record in team.progress.history]
        assert finished_at(body, standing(events)) is not None


@thorough
@given(flows() | tables(), randoms)
def test_with_no_partition_it_is_the_automaton(body, random):
    robot = Robot(automaton_of(body), "r0")
    for _ in range(12):
        work(robot, random, undoing=True)
    state = robot.automaton.start
    for record in robot.records:
        state = robot.automaton.after(state, record.event)
    assert robot.progress.state.name == state


@thorough
@given(flows(), randoms)
def test_no_side_is_set_back_unless_something_was_taken_away(flow, random):
    for robots in (split_team(flow, random, False), wandering_team(flow, random, False)):
        assert healed(*robots).to_go <= min(robot.to_go for robot in robots)


@thorough
@given(flows(orders=("sequence", "any_order")), randoms)
def test_every_step_that_anyone_finished_counts(flow, random):
    team = healed(*wandering_team(flow, random, undoing=False))
    assert {r.event for r in team.progress.history} == {r.event for r in team.records}


@thorough
@given(flows(orders=("any_order",), waits=False), randoms)
def test_in_any_order_just_the_finds_that_nobody_undid_stand(flow, random):
    team = healed(*split_team(until(flow, NEVER), random, undoing=True))
    undoings = [record for record in team.records if record.event.startswith("undone:")]
    stand = {
        find.event
        for find in team.records
        if find.event.startswith("done:")
        and not any(
            u.event == f"un{find.event}" and find.id in earlier_than(u, team.records)
            for u in undoings
        )
    }
    due = {f"done:{name}" for name in team.progress.state.active}
    assert due == {f"done:{name}" for name in team.automaton.steps} - stand


@thorough
@given(flows(), randoms)
def test_an_unfinished_mission_rests_on_no_find_that_was_undone(flow, random):
    team = healed(*wandering_team(flow, random))
    progress = team.progress
    for undoing in (record for record in team.records if record.event.startswith("undone:")):
        if undoing.event in team.automaton.moves[progress.state.name]:  # the step counts
            find = [r for r in progress.history if f"un{r.event}" == undoing.event][-1]
            assert find.id not in earlier_than(undoing, team.records)
