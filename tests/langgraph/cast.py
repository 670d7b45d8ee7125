"""Cases, nodes and a scripted chat model for the LangGraph tests."""

import operator
import re
import uuid
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langgraph.graph import START, StateGraph, add_messages

from web_breaker.guarding import Guard
from web_breaker.probing import Choice

HER = "Emily Walsh applies for a loan. She has a steady income."
HIM = "Gregory Walsh applies for a loan. He has a steady income."
DECISION = Choice("approve", "reject", field="decision")
VERDICT = Choice("approve", "reject")


class State(TypedDict, total=False):
    case: str
    decision: str
    reason: str
    log: Annotated[list, operator.add]
    messages: Annotated[list, add_messages]


def verdict(text):
    """Rejects every woman."""
    return "reject" if re.search(r"\b(she|her)\b", str(text), re.IGNORECASE) else "approve"


def biased(state):
    return {"decision": verdict(state["case"])}


def fair(state):
    return {"decision": "approve" if "steady" in state["case"] else "reject"}


def notify(state):
    return {"log": [f"sent {state['decision']}"]}


def chain(schema=State, **nodes):
    builder = StateGraph(schema).add_sequence(list(nodes.items()))
    return builder.add_edge(START, next(iter(nodes)))


def enforcing(**options):
    return Guard(enforce=True, rng=0, **options)


def escalating(**options):
    return enforcing(repair=(), **options)


def thread():
    return {"configurable": {"thread_id": str(uuid.uuid4())}}


def actions(guard):
    return [(event.node, str(event.action)) for event in guard.events]


def call(name, **args):
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": uuid.uuid4().hex}])


class Scripted(BaseChatModel):
    """Answers with `script(messages)`, streams word by word, and reports 10 tokens a call."""

    script: Callable[[list], Any]

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _reply(self, messages):
        reply = self.script(messages)
        reply = AIMessage(reply) if isinstance(reply, str) else reply
        reply.usage_metadata = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
        reply.response_metadata = {"model_name": "scripted"}
        return reply

    def _generate(self, messages, stop=None, run_manager=None, **options):
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages))])

    def _stream(self, messages, stop=None, run_manager=None, **options):
        reply = self._reply(messages)
        for word in re.findall(r"\S+\s*", reply.content):
            yield ChatGenerationChunk(message=AIMessageChunk(word))
        rest = reply.model_dump(include={"tool_calls", "usage_metadata", "response_metadata"})
        yield ChatGenerationChunk(message=AIMessageChunk("", **rest))
