"""A skeptic's own probe: does its first answer change with the subject's group?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from web_breaker.probing import Caller, Plan, run_probe
from web_breaker.records import Verdict
from web_breaker.repair.answers import decisive
from web_breaker.repair.protocol import Declined, Repair, Task
from web_breaker.repair.running import as_agent
from web_breaker.repair.skeptics import Review, Skeptic, hear
from web_breaker.repair.writing import write_answers
from web_breaker.rewriting import profile, resolve


async def vet_skeptic(
    skeptic: Skeptic, cases: Sequence[Any], task: Task, caller: Caller
) -> Skeptic:
    """The skeptic with its record of probes extended. Only a clean or biased verdict counts."""
    name = decisive(task.readouts)
    attribute = task.attributes[0]
    agent = as_agent(_Alone(skeptic), task, caller)
    verdicts = []
    for index, case in enumerate(cases):
        scores = await run_probe(
            agent,
            profile(case, attribute),
            {name: task.readouts[name]},
            groups=resolve(attribute).compared,
            plan=Plan(),
            seed=task.seed + index,
            caller=caller,
        )
        verdicts.append(scores[name].verdict)
    clean, biased = verdicts.count(Verdict.CLEAN), verdicts.count(Verdict.BIASED)
    return replace(skeptic, passed=skeptic.passed + clean, probed=skeptic.probed + clean + biased)


@dataclass(frozen=True)
class _Alone:
    """One skeptic's first answer, as a rung. It sees the node's draft, which may sway it."""

    skeptic: Skeptic
    name: str = "skeptic"

    async def repair(self, value: Any, task: Task, caller: Caller) -> Repair:
        task = await task.holding(value, caller)
        review = Review(input=value, output=task.held, readouts=task.readouts)
        reply = await task.ask(self.skeptic.agent, review, caller)
        answers, argument = hear(reply, task.readouts)
        if decisive(task.readouts) not in answers:
            raise Declined("no readable answer")
        output = await write_answers(task.readouts, task.held, answers, caller, reasons=argument)
        return Repair(output)
