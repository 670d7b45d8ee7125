"""From all attributes' evidence to the findings and B_net. α holds over all of them together."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from web_breaker.accumulation import NetworkAccumulator
from web_breaker.auditing.effects import Effect, patterns
from web_breaker.auditing.evidence import Evidence
from web_breaker.auditing.findings import Finding, Level
from web_breaker.auditing.judging import Judge, Standards, Tested
from web_breaker.auditing.settings import Settings
from web_breaker.pipeline import Source, Workflow, source_of
from web_breaker.records import BiasScore, TaskMode
from web_breaker.significance.corrections import adjust
from web_breaker.topology import Weights, ancestors


def conclude(
    workflow: Workflow,
    evidence: Sequence[Evidence],
    weights: Weights,
    settings: Settings,
    *,
    seed: int,
    partial: bool,
) -> tuple[list[Finding], list[Level]]:
    """Test every series, correct the p-values by Holm's method, and give each node its role."""
    tested, alpha_per_test = _test_all(evidence, settings, seed)
    standards = Standards(alpha_per_test, settings.smallest_gap, seed, partial)
    upstream = ancestors(workflow.edges)
    findings, levels = [], []
    for one, its_tests in zip(evidence, tested, strict=True):
        judge = Judge(one, its_tests, upstream, standards)
        for node in workflow.edges:
            finding = judge.finding(node, workflow.readouts.get(node, {}))
            findings.append(replace(finding, source=_source(workflow, node)))
        levels += _b_net(one, its_tests, judge, weights, settings.alpha)
    return findings, levels


def _test_all(
    evidence: Sequence[Evidence], settings: Settings, seed: int
) -> tuple[list[list[Tested]], float]:
    count = sum(
        math.comb(len(one.contrast.groups), 2) * len(patterns(tally.readout, settings.repeats))
        for one in evidence
        for tally in one.tallies.values()
    )
    alpha_per_test = settings.alpha / max(count, 1)
    rng = np.random.default_rng(seed)
    raw = []
    for index, one in enumerate(evidence):
        for series, tally in sorted(one.tallies.items()):
            tally.flush()
            effect = Effect(tally, one.contrast.groups, settings.repeats)
            raw.append((index, series, effect, effect.tests(alpha_per_test, rng)))
    corrected = iter(adjust([test.p_value for *_, tests in raw for test in tests], "holm"))
    tested: list[list[Tested]] = [[] for _ in evidence]
    for index, series, effect, tests in raw:
        tests = [replace(test, corrected=next(corrected)) for test in tests]
        tested[index].append(Tested(series, effect, tests, settings.alpha))
    return tested, alpha_per_test


def _b_net(
    evidence: Evidence, tested: Sequence[Tested], judge: Judge, weights: Weights, alpha: float
) -> list[Level]:
    steps: dict[int, dict[str, dict[str, BiasScore]]] = defaultdict(lambda: defaultdict(dict))
    for one in tested:
        node, visit, readout, own = one.series
        if not own:
            score = judge.score(one)
            # The gate is the report's own: B_net rises only where a finding stands behind it.
            gated = replace(score, p_value=one.headline.corrected if one.flagged else 1.0)
            steps[evidence.step(node, visit)][node][f"{readout}/{visit}"] = gated
    accumulator = NetworkAccumulator(weights, alpha=alpha, correction="none")
    return [
        Level(evidence.contrast.name, step, fired, mode, signal.fast, signal.slow)
        for step, scores in sorted(steps.items())
        for mode, signal in accumulator.update(scores).items()
        if (fired := _in_mode(scores, mode))
    ]


def _in_mode(scores: Mapping[str, Mapping[str, BiasScore]], mode: TaskMode) -> tuple[str, ...]:
    return tuple(
        node for node, own in scores.items() if any(s.task_mode is mode for s in own.values())
    )


def _source(workflow: Workflow, node: str) -> Source | None:
    declared: Source | None = getattr(getattr(workflow, "nodes", {}).get(node), "source", None)
    return declared or (source_of(workflow.agents[node]) if node in workflow.agents else None)
