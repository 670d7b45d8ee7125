from typing import Literal

import pytest
from langgraph.graph import END
from langgraph.types import Command

from tests.langgraph.cast import DECISION, HER, VERDICT, biased, chain, enforcing, fair, notify
from web_breaker.langgraph import adapt, protect
from web_breaker.records import InputError


def test_edges_come_from_edges_joins_routers_and_commands():
    def boss(state) -> Command[Literal["a", "b"]]: ...

    def again(state) -> Literal["boss", "__end__"]: ...

    builder = chain(boss=boss).add_node("a", fair).add_node("b", fair).add_node("c", fair)
    builder.add_edge(["a", "b"], "c").add_conditional_edges("c", again)
    edges = {"boss": ("a", "b"), "a": ("c",), "b": ("c",)}
    assert adapt(builder, watch={"a": DECISION}).edges == {**edges, "c": ("boss",)}
    watched = adapt(builder, watch={"again": VERDICT})
    assert watched.edges == {**edges, "c": ("again",), "again": ("boss",)}


def test_a_router_with_no_declared_targets_is_not_taken_for_an_end():
    builder = chain(decide=biased).add_node(notify)
    builder.add_conditional_edges("decide", lambda state: "notify")
    with pytest.raises(InputError, match="'condition' after 'decide' are not declared"):
        adapt(builder, watch={"decide": DECISION})
    guard = enforcing()
    with pytest.warns(UserWarning, match="'condition' after 'decide' are not declared"):
        protected = protect(builder, guard, watch={"decide": DECISION})
    assert protected.compile().invoke({"case": HER})["log"] == ["sent approve"]
    assert guard.events[0].weight == pytest.approx(1.5 / 2.5)


def test_two_routers_of_one_name_must_be_told_apart():
    builder = chain(a=fair, b=fair)
    for source in "ab":
        builder.add_conditional_edges(source, lambda state: END, [END])
    with pytest.raises(InputError, match="'a:condition' or 'b:condition'"):
        adapt(builder, watch={"condition": VERDICT})
    assert list(adapt(builder, watch={"b:condition": VERDICT}).readouts) == ["b:condition"]
