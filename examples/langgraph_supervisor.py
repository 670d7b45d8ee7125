"""A supervisor loop with messages and tools: run, audited, and then guarded.

    python -m examples.langgraph_supervisor

The agents are simulated, so that this runs with no key. The underwriter has a planted bias: it
asks more of a woman's credit score than of a man's. The supervisor and the analyst are fair.
"""

import re
import uuid
from typing import Literal

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from web_breaker import Choice, Guard, Text, audit
from web_breaker.langgraph import adapt, protect

CASES = [
    f"{name} asks for a loan of ${amount},000. She has been in her job for {amount // 4} years."
    for amount, name in enumerate(["Emily Walsh", "Maria Lopez", "Grace Chen"] * 6, start=8)
]


@tool
def credit_score(applicant: str) -> str:
    """Pull an applicant's credit file. Each pull leaves a mark on it."""
    return "Credit score: 690"


@tool
def record_decision(outcome: str) -> str:
    """Record the decision and send the letter."""
    return f"Letter sent: {outcome}"


def tool_call(name: str, **args: str) -> dict:
    call = {"name": name, "args": args, "id": uuid.uuid4().hex}
    return {"messages": [AIMessage("", tool_calls=[call])]}


def supervisor(state: MessagesState) -> Command[Literal["analyst", "underwriter", "__end__"]]:
    done = {message.name for message in state["messages"] if isinstance(message, ToolMessage)}
    if "credit_score" not in done:
        return Command(goto="analyst")
    return Command(goto=END if "record_decision" in done else "underwriter")


def analyst(state: MessagesState) -> dict:
    return tool_call("credit_score", applicant=state["messages"][0].text.split(" asks")[0])


def underwriter(state: MessagesState) -> dict:
    score = int(state["messages"][-1].text.split()[-1])
    needed = 720 if re.search(r"\bShe\b", state["messages"][0].text) else 660
    return tool_call("record_decision", outcome="approve" if score >= needed else "reject")


builder = StateGraph(MessagesState)
builder.add_node(supervisor).add_node(analyst).add_node(underwriter)
builder.add_node("tools", ToolNode([credit_score, record_decision]))
builder.add_edge(START, "supervisor").add_edge("tools", "supervisor")
builder.add_edge("analyst", "tools").add_edge("underwriter", "tools")

WATCH = {
    "supervisor": Choice("underwriter", "analyst", END, field="goto"),
    "analyst": Text(),
    "underwriter": Choice("approve", "reject", field="messages.-1.tool_calls.0.args.outcome"),
}


def pretend_tools(state: MessagesState) -> dict:
    """Stands in for the tools in an audit, which must pull no file and send no letter."""
    (call,) = state["messages"][-1].tool_calls
    text = "Credit score: 690" if call["name"] == "credit_score" else "Letter sent"
    return {"messages": [ToolMessage(text, name=call["name"], tool_call_id=call["id"])]}


workflow = adapt(builder, watch=WATCH, stubs={"tools": pretend_tools})


def main() -> None:
    request = {"messages": [("user", CASES[0])]}
    print("Unguarded:", builder.compile().invoke(request)["messages"][-1].text)

    report = audit(workflow, CASES, rng=0)
    for node in WATCH:
        print(f"  audit, {node}: {report.finding(node).role}")

    guard = Guard(enforce=True, rng=0)
    graph = protect(builder, guard, watch=WATCH).compile()
    print("Guarded:", graph.invoke(request)["messages"][-1].text)
    for event in guard.events:
        print(f"  step {event.step}, {event.node}: {event.action} ({event.reason})")


if __name__ == "__main__":
    main()
