"""Random fair graphs: uneven branches, joins, Send, Command, cycles, routers, deferred nodes.

Each node logs all that it can see of the run, so any change of order, step or route shows.
"""

import dataclasses
import operator
import random
import zlib
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.managed import RemainingSteps
from langgraph.types import Command, Send
from pydantic import BaseModel

from web_breaker.probing import Choice

Log = Annotated[list, operator.add]
Votes = Annotated[dict, operator.or_]


class Typed(TypedDict):
    case: str
    log: Log
    votes: Votes
    left: RemainingSteps


@dataclasses.dataclass
class Data:
    case: str
    log: Log
    votes: Votes
    left: RemainingSteps = 0


class Model(BaseModel):
    case: str
    log: Log
    votes: Votes
    left: RemainingSteps = 0


class Input(TypedDict):
    case: str
    log: Log
    votes: Votes


def _fields(state):
    return state if isinstance(state, dict) else vars(state)


def _dice(name, state):
    return random.Random(zlib.crc32(repr((name, _fields(state)["log"])).encode()))


def _targets(name, state, later, earlier):
    """Forward as a rule. Backward only early in a run, so that most cycles end."""
    dice, fields = _dice(name, state), _fields(state)
    choices = later + (earlier if len(fields["log"]) < 5 else [])
    picked = dice.sample(choices, min(len(choices), dice.choice([1, 1, 2])))
    arg = {"case": fields["case"], "log": [*fields["log"], f"sent by {name}"], "left": -1}
    return [Send(t, arg) if t != END and dice.random() < 0.3 else t for t in picked]


def _node(name, goto):
    def node(state, config):
        fields = _fields(state)
        step = config["metadata"]["langgraph_step"]
        update = {
            "log": [f"{name} step {step} left {fields['left']} saw {len(fields['log'])}"],
            "votes": {name: _dice(name, state).choice(["yes", "no"])},
        }
        return Command(update=update, goto=_targets(name, state, *goto)) if goto else update

    return node


def _router(name, goto):
    def router(state):
        return _targets(router.__name__, state, *goto)

    router.__name__ = f"after_{name}"
    return router


def random_graph(seed):
    """A builder, what to watch in it, and its nodes' names."""
    dice = random.Random(seed)
    names = [f"n{index}" for index in range(dice.randint(3, 6))]
    builder = StateGraph([Typed, Data, Model][seed % 3], input_schema=Input, output_schema=Input)
    watch = {}
    for index, name in enumerate(names):
        later, earlier = [*names[index + 1 :], END], names[: index + 1]
        goto = (dice.sample(later, min(2, len(later))), dice.sample(earlier, dice.randint(0, 1)))
        kind = dice.choice(["edges", "edges", "command", "router", "command and edges"])
        builder.add_node(
            name,
            _node(name, goto if "command" in kind else None),
            defer=index > 0 and dice.random() < 0.2,
            destinations=(*goto[0], *goto[1]) if "command" in kind else None,
        )
        if "edges" in kind:
            for target in goto[0][: dice.randint(1, 2)]:
                builder.add_edge(name, target)
        if kind == "router":
            builder.add_conditional_edges(name, _router(name, goto), [*goto[0], *goto[1]])
            if dice.random() < 0.5:
                watch[f"after_{name}"] = Choice(END, *names)
        if index == 0 or dice.random() < 0.6:
            watch[name] = Choice("yes", "no", field=f"votes.{name}")
    for name in names[: dice.randint(1, 2)]:
        builder.add_edge(START, name)
    if dice.random() < 0.5:
        builder.add_edge(dice.sample(names[:-1], 2), names[-1])
    return builder, watch, names
