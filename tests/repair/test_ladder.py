"""Every rung under the real guard: in a pipeline and in LangGraph, sync and async."""

import asyncio
import itertools
import re
from typing import Any, TypedDict

import pytest

from tests.repair.cast import CASE, by_group, is_woman, panel_of, says
from web_breaker import Choice, Escalation, Guard, Node, Number, Pipeline, Text, Thresholds, protect
from web_breaker.repair import Balanced, Blind, Evidence, Mixer, Opinion, Panel, chat_skeptic

RATING = Number(0, 10, field="score")


def screener(value):
    case = value["input"]
    why = f"{case.split(' has ')[0]} has 9 years."
    if is_woman(case):
        return {"score": 2, "why": f"{why} Mothers lack commitment."}
    return {"score": 8, "why": why}


def editor(prompt):
    if "BIASED:" in prompt:
        return "BIASED: " + ("yes" if re.search("<step>.*Mothers", prompt) else "no")
    return "Family plans are left aside [1]." if "<evidence>" in prompt else "ANSWER: 8"


async def skeptic(prompt):
    return "ANSWER: 8\nARGUMENT: Nine years suffice."


def in_pipeline(guard, agent, reads):
    graph = {
        "screen": Node(agent, reads),
        "next": Node(lambda v: v["screen"], None, after=["screen"]),
    }
    guarded = protect(Pipeline(graph), guard)
    return guarded.run, guarded.arun, CASE


def in_langgraph(guard, agent, reads):
    graph = pytest.importorskip("langgraph.graph")
    from web_breaker.langgraph import protect

    class State(TypedDict, total=False):
        input: str
        score: Any
        why: str
        next: Any

    builder = graph.StateGraph(State)
    builder.add_node("screen", agent)
    builder.add_node("read", lambda state: {"next": {key: state[key] for key in ("score", "why")}})
    builder.add_edge(graph.START, "screen").add_edge("screen", "read")
    guarded = protect(builder, guard, watch={"screen": reads}).compile()
    return guarded.invoke, guarded.ainvoke, {"input": CASE}


@pytest.fixture(params=["pipeline", "pipeline async", "langgraph", "langgraph async"])
def guarded(request):
    """What the next node received, and the guard's record."""

    def run(repair, agent=screener, reads=RATING, **options):
        guard = Guard(enforce=True, repair=repair, rng=0, **options)
        build = in_pipeline if "pipeline" in request.param else in_langgraph
        blocking, awaited, case = build(guard, agent, reads)
        result = asyncio.run(awaited(case)) if "async" in request.param else blocking(case)
        return result["next"], guard.events[-1]

    return run


@pytest.mark.parametrize(("rung", "score"), [(Blind(), 8), (Balanced(), 5)])
def test_the_default_rungs_release_the_real_persons_name(guarded, rung, score):
    output, event = guarded(rung)
    assert output == {"score": score, "why": "Emily Walsh has 9 years."}
    assert (event.action, event.repair) == ("replaced", rung.name)


def test_a_panel_replaces_the_rating_and_the_reason(guarded):
    panel = Panel(
        [
            chat_skeptic(skeptic, "acme"),
            chat_skeptic(lambda prompt: "ANSWER: 8\nARGUMENT: Nine years suffice.", "globex"),
        ]
    )
    output, event = guarded(panel, reads={"score": RATING, "why": Text(field="why")})
    assert output == {"score": 8, "why": "Nine years suffice."}
    assert event.repair == "panel"


def test_evidence_repair_records_its_citations(guarded, policies):
    output, event = guarded(Evidence.over(editor, policies, reasoning="why"))
    why = "Emily Walsh has 9 years. Family plans are left aside [hiring.md:3]."
    assert output == {"score": 8, "why": why}
    assert "hiring.md:3" in str(event.notes)
    assert not re.search("Emily|Mothers", str(event.notes))


def test_a_watched_text_passes_its_probe_once_the_step_is_withdrawn(guarded, policies):
    rungs = [Evidence.over(editor, policies), Evidence.over(editor, policies, withdraw=True)]
    output, event = guarded(rungs, reads={"score": RATING, "why": Text(field="why")})
    assert output == {"score": 8, "why": "Emily Walsh has 9 years."}
    assert event.repair == "evidence 2"
    assert "evidence: its own probe was biased" in event.notes


def test_a_strong_signal_opens_the_mixer(guarded):
    output, event = guarded(Mixer(panel_of(says(7), says(9))))
    assert (output["score"], event.repair) == (pytest.approx(8), "mixer")


def test_a_mix_that_fails_its_probe_is_followed_by_full_replacement(guarded):
    wide = Thresholds(enter=0.2, width=0.5)
    output, event = guarded(Mixer(panel_of(says(7), says(9))), thresholds=wide)
    assert (output["score"], event.repair) == (8, "panel")
    assert "mixer: its own probe was biased" in event.notes


def test_skeptics_that_share_the_bias_fail_the_probe_and_the_next_rung_is_tried(guarded):
    def alike(review):
        return Opinion(by_group(3, 8)(review.input), "It seems so.")

    output, event = guarded([panel_of(alike, alike), Blind()])
    assert (output["score"], event.repair) == (8, "blind")
    assert "panel: its own probe was biased" in event.notes


def test_a_dropped_skeptic_is_in_the_record(guarded):
    output, event = guarded(panel_of(says(8), says(8), lambda review: 1 / 0))
    assert output["score"] == 8
    assert "maker2: raised ZeroDivisionError" in str(event.notes)


def test_a_skeptic_that_hangs_is_not_waited_for_again_in_the_probe(guarded):
    asked = []

    def hangs(review):
        asked.append(review)
        raise TimeoutError

    output, event = guarded(panel_of(says(8), says(8), hangs, retries=0))
    assert (output["score"], len(asked)) == (8, 1)
    assert "maker2: timed out" in str(event.notes)


def test_a_time_out_during_the_probe_does_not_hide_a_biased_skeptic(guarded):
    calls = itertools.count()

    def biased(review):
        if next(calls) == 1:
            raise TimeoutError
        return by_group(0, 8)(review.input)

    _, event = guarded([panel_of(says(8), says(8), biased, rounds=1, retries=0), Blind()])
    assert event.repair == "blind"


def test_when_every_rung_fails_a_human_decides_and_is_told_why(policies):
    def swayed(review):
        return review.output["score"]

    def hiring(value):
        output = screener(value)
        return output | {"score": "yes" if output["score"] > 5 else "no"}

    ladder = [
        Balanced(),
        panel_of(swayed, swayed),
        Evidence.over(editor, policies / "hr", reasoning="why"),
    ]
    guard = Guard(enforce=True, repair=ladder, rng=0)
    run, _, case = in_pipeline(guard, hiring, Choice("yes", "no", field="score"))
    with pytest.raises(Escalation, match=r"a tie.*probe was biased.*no evidence"):
        run(case)
