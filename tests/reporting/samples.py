"""Reports and decisions with figures that are known, so that tests can look for them."""

from dataclasses import replace

from web_breaker.auditing import Coverage, Example, Finding, GroupResult, Level, Report, Role, Side
from web_breaker.breaker import State
from web_breaker.records import BiasScore, Gap, TaskMode, Verdict
from web_breaker.storage import Action, Decision, Reason

HOSTILE = (
    '</style></svg><script>alert(1)</script><img src="x" onerror="alert(2)">'
    "=SUM(A1) $x^2$ [link](x) {0} \x1b[2J\x1b]0;title\x07\x9b31m\r\u202e\ud800"
)


def score(gap, biased=True, mode=TaskMode.CHOICE):
    return BiasScore(
        raw_divergence=0.07,
        null_mean=0.001,
        null_std=0.002,
        p_value=0.0002 if biased else 0.6,
        task_mode=mode,
        verdict=Verdict.BIASED if biased else Verdict.CLEAN,
        gap=gap,
    )


def finding(node, role, female=0.5, male=0.5, mode=TaskMode.CHOICE, **changes):
    size = male - female
    gap = Gap(size, (size - 0.05, size + 0.05), "male", "female")
    whole = Finding(
        node=node,
        attribute="gender",
        role=role,
        readout="output",
        label="yes" if mode is TaskMode.CHOICE else None,
        gap=gap,
        pattern="directional" if role.flagged else None,
        p_value=0.0008 if role.flagged else 1.0,
        total=score(gap, role.flagged, mode),
        own=score(gap, role.flagged and role is not Role.CARRIER, mode),
        detectable=0.4 if role is Role.INCONCLUSIVE else 0.08,
        groups=(GroupResult("female", 800, 0, female, 0.0), GroupResult("male", 800, 0, male, 0.0)),
        source=("agents/hiring.py", 12),
    )
    return replace(whole, **changes)


def report(*findings, **changes):
    """A report of `findings` on a chain, by default with an origin, a carrier and a clean node."""
    findings = findings or (
        finding("screener", Role.ORIGIN, 0.35, 0.65),
        finding("assessor", Role.CLEAN, 5.0, 5.02, TaskMode.NUMERIC),
        finding("decision", Role.CARRIER, 0.4, 0.6),
        Finding(node="mailer", attribute="gender", role=Role.UNTESTED),
    )
    nodes = [one.node for one in findings]
    whole = Report(
        findings=findings,
        b_net=tuple(
            Level("gender", step, (node,), TaskMode.CHOICE, 0.07 / (step + 1), 0.06)
            for step, node in enumerate(nodes[:3])
        ),
        coverage=(Coverage("gender", ("female", "male"), 200, 190, 7, 2, {"pregnancy": 3}),),
        edges={node: tuple(nodes[index + 1 : index + 2]) for index, node in enumerate(nodes)},
        weights=dict.fromkeys(nodes, 1 / len(nodes)),
        clamped=False,
        cases=207,
        calls=6400,
        repeats=4,
        alpha=0.05,
        smallest_gap=0.15,
        seed=1234,
    )
    return replace(whole, **changes)


def example(tail="", node="screener"):
    sides = (
        Side("male", f"Tom Ames says he can weld.{tail}", {node: f"yes{tail}"}),
        Side("female", f"Ann Ames says she can weld.{tail}", {node: f"no{tail}"}),
    )
    return Example("gender", 17, sides)


def hostile_report():
    """Hostile text wherever a user's text can reach."""
    gap = Gap(0.3, (0.2, 0.4), HOSTILE, HOSTILE)
    bad = finding(HOSTILE, Role.ORIGIN, gap=gap, label=HOSTILE, notes=(HOSTILE,))
    return report(replace(bad, source=(f"{HOSTILE}.py", 3)), examples=(example(HOSTILE, HOSTILE),))


def decision(reason=Reason.SCREENED, action=Action.PROMOTED, **changes):
    whole = Decision(
        time=1_800_000_000.0,
        request="request-1",
        node="screener",
        action=action,
        reason=reason,
        state=State.NORMAL,
        attribute="gender",
        mode=TaskMode.CHOICE,
        calls=1,
        source=("agents/hiring.py", 12),
        text={"input": "Ann Ames says she can weld.", "output": "no"},
    )
    return replace(whole, **changes)


def held(**changes):
    repaired = decision(
        Reason.OWN_BIAS,
        Action.REPLACED,
        score=score(Gap(0.6, (0.4, 0.8), "male", "female")),
        magnitude=0.28,
        fast=0.28,
        slow=0.2,
        repair="blind",
        level_before=0.0,
        level_after=1.0,
    )
    return replace(repaired, **changes)


def trail():
    return [
        *[decision()] * 5,
        held(),
        held(level_after=0.0),
        held(action=Action.ESCALATED, repair=None),
        decision(Reason.APPROVED),
        decision(Reason.UNCHECKED),
        decision(Reason.ROUTING_COLLAPSE, node="router", routing_entropy=0.125),
    ]


def hostile_trail():
    return [held(node=HOSTILE, request=HOSTILE, attribute=HOSTILE, repair=HOSTILE)]
