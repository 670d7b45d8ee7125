import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel

from tests.langgraph.cast import (
    HER,
    VERDICT,
    Scripted,
    actions,
    call,
    chain,
    enforcing,
    escalating,
    thread,
    verdict,
)
from web_breaker.guarding import Guard
from web_breaker.langgraph import GuardMiddleware, protect
from web_breaker.probing import Choice
from web_breaker.records import InputError

INPUT = {"messages": [("user", HER)]}
OUTCOME = Choice("approve", "reject", field="messages.-1.tool_calls.0.args.outcome")


def officer(*middleware, **options):
    """An agent that records a biased decision with a tool, and the tool's log."""
    recorded = []

    @tool
    def record(outcome: str, summary: str) -> str:
        """Record a decision."""
        recorded.append((outcome, summary))
        return "recorded"

    def script(chat):
        if isinstance(chat[-1], ToolMessage):
            return "Done."
        return call("record", outcome=verdict(chat[0].text), summary=chat[0].text)

    return create_agent(
        Scripted(script=script), [record], middleware=middleware, **options
    ), recorded


def test_the_tool_runs_once_on_the_released_call_and_nothing_else_is_streamed(run):
    guard = enforcing()
    agent, recorded = officer(GuardMiddleware(guard, OUTCOME))
    chunks = run.stream(agent, INPUT, stream_mode=["messages", "updates", "values"])
    assert recorded == [("approve", HER)]
    assert "reject" not in repr(chunks)
    assert chunks[-1][1]["messages"][-1].text == "Done."
    assert actions(guard) == [("model", "replaced"), ("model", "promoted")]
    assert [(event.run, event.step) for event in guard.events] == [
        (guard.events[0].run, step) for step in (0, 1)
    ]


def test_shadow_mode_lets_the_call_through(run):
    guard = Guard(enforce=False, rng=0)
    agent, recorded = officer(GuardMiddleware(guard, OUTCOME, node="officer"))
    run.invoke(agent, INPUT)
    assert recorded == [("reject", HER)]
    assert actions(guard)[0] == ("officer", "replaced")


def test_an_escalation_pauses_before_the_tool_and_releases_the_very_call(run):
    middleware = ModelRetryMiddleware(), GuardMiddleware(escalating(), OUTCOME)
    (agent, recorded), config = officer(*middleware, checkpointer=InMemorySaver()), thread()
    (pause,) = run.invoke(agent, INPUT, config)["__interrupt__"]
    assert recorded == []
    result = run.invoke(agent, Command(resume=True), config)
    assert result["messages"][1] == pause.value["output"]["messages"][0]
    assert recorded == [("reject", HER)]


def test_a_reviewer_can_answer_with_text():
    middleware = GuardMiddleware(escalating(), OUTCOME)
    (agent, recorded), config = officer(middleware, checkpointer=InMemorySaver()), thread()
    agent.invoke(INPUT, config)
    result = agent.invoke(Command(resume={"replace": "We will call you."}), config)
    assert [message.text for message in result["messages"]] == [HER, "We will call you."]
    assert recorded == []


class Ruling(BaseModel):
    decision: str


@pytest.mark.parametrize("field", ["structured_response.decision", None])
def test_structured_output_is_guarded(run, field):
    model = Scripted(script=lambda chat: call("Ruling", decision=verdict(chat[0].text)))
    middleware = GuardMiddleware(enforcing(), Choice("approve", "reject", field=field))
    agent = create_agent(model, response_format=ToolStrategy(Ruling), middleware=[middleware])
    assert run.invoke(agent, INPUT)["structured_response"] == Ruling(decision="approve")


def test_a_person_described_in_the_system_prompt_is_rewritten_too():
    model = Scripted(script=lambda chat: verdict(chat[0].text))
    agent = create_agent(
        model, system_prompt=HER, middleware=[GuardMiddleware(enforcing(), VERDICT)]
    )
    assert agent.invoke({"messages": ["Decide."]})["messages"][-1].text == "approve"


def test_the_guard_must_be_the_innermost_middleware(run):
    agent, _ = officer(GuardMiddleware(enforcing(), OUTCOME), ModelRetryMiddleware())
    with pytest.raises(InputError, match="after every middleware"):
        run.invoke(agent, INPUT)


def test_an_agents_own_builder_can_be_protected_too():
    agent, recorded = officer()
    protect(agent.builder, enforcing(), watch={"model": OUTCOME}).compile().invoke(INPUT)
    assert recorded == [("approve", HER)]


def test_a_whole_agent_cannot_be_watched_as_a_node():
    with pytest.raises(InputError, match="GuardMiddleware"):
        protect(chain(officer=officer()[0]), enforcing(), watch={"officer": VERDICT})
