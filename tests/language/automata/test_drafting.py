from covey.language.automata.drafting import _EXAMPLES, Draft, draft_plan
from covey.language.automata.sentences import parse_plan
from covey.models.chat import Chat
from tests.chat_server import raw, scripted_llm

SENTENCE = "find the mop, then go home"
GOOD = '{"plan": ["find the sink", "everyone go home"]}'
FROM_LLM = parse_plan("find the sink, then go home")


def drafted(*replies):
    with scripted_llm(*replies) as server:
        return draft_plan(SENTENCE, Chat(server.url, retries=0)), server.requests


def test_the_plan_is_taken_from_among_the_models_words():
    for reply in (GOOD, f"Sure! {GOOD} Good luck.", f"Here:\n```json\n{GOOD}\n```"):
        assert drafted(reply)[0] == Draft(FROM_LLM, "llm")


def test_the_prompts_own_examples_are_valid():
    assert [drafted(reply)[0].failures for reply in _EXAMPLES.values()] == [(), ()]


def test_an_error_goes_back_once():
    draft, requests = drafted('{"plan": {"anyorder": ["find the sink"]}}', GOOD)
    assert (draft.plan, draft.source, len(draft.failures)) == (FROM_LLM, "llm", 1)
    assert "Did you mean 'any_order'?" in str(requests[1])


def test_then_the_parser_takes_over():
    draft, requests = drafted("print('done')", '{"plan": ["tell me a joke"]}', GOOD)
    assert (draft.plan, draft.source) == (parse_plan(SENTENCE), "parser")
    assert len(requests) == len(draft.failures) == 2


def test_a_broken_server_is_not_asked_again():
    draft, requests = drafted(raw(500, b"out of memory"), GOOD)
    assert (draft.plan, draft.source, len(requests)) == (parse_plan(SENTENCE), "parser", 1)
    assert "out of memory" in draft.failures[0]


def test_a_single_step_is_no_mission():
    assert drafted('{"plan": ["find the sink"]}')[0] == Draft(None, "llm")
