"""Tier 2: the full probe, for the outputs that tier 1 flagged and the budget allows."""

from __future__ import annotations

from dataclasses import replace

from web_breaker.accumulation import Accumulation, step_magnitudes
from web_breaker.guarding.drafts import Check
from web_breaker.guarding.options import Settings
from web_breaker.guarding.padding import padded
from web_breaker.guarding.stations import Station
from web_breaker.probing import Agent, Caller, run_probe
from web_breaker.records import AgentError, BiasScore, Verdict
from web_breaker.storage import Reason

# α is split over nodes before each probe starts, so a verdict needs no further correction.
ALREADY_CORRECTED = Accumulation(alpha=1.0, correction="none")
_USUAL_SAMPLES = 20


def magnitude_of(score: BiasScore) -> float:
    """A score's b, scaled to [0, 1]. It is 0 unless the verdict is biased."""
    if score.verdict is not Verdict.BIASED:
        return 0.0
    return step_magnitudes({"": score}, ALREADY_CORRECTED)[score.task_mode][""]


def reservation(check: Check) -> int:
    """The calls to set aside for a probe."""
    return _USUAL_SAMPLES * len(check.watch.attribute.compared)


async def examine(
    station: Station, check: Check, agent: Agent, *, alpha: float, seed: int, caller: Caller
) -> Check:
    """Probe one flagged output, for which calls have been reserved, and settle the account."""
    watch, profile, settings = check.watch, check.profile, station.settings
    assert profile is not None, "only a rewritable input is flagged"
    groups = watch.groups(profile)
    plan = settings.sampling.plan(alpha)
    reserved = charged = reservation(check)
    cleared = False
    try:
        agent = padded(agent, profile, plan)
        scores = await run_probe(
            agent, profile, watch.readouts, groups=groups, plan=plan, seed=seed, caller=caller
        )
        spent = max(score.calls for score in scores.values())
        check = _concluded(replace(check, scores=scores, calls=check.calls + spent), settings)
        charged = 0 if check.reason is Reason.BELOW_THRESHOLD else spent
        cleared = check.reason not in (Reason.BELOW_THRESHOLD, Reason.UNCHECKED)
    except Exception as error:
        check = check.failed("the probe", error)
    finally:
        # After a finding, a failure or a cancelled request, the next flagged output must not pass
        # for want of savings.
        station.budget.settle(watch.key, reserved - charged, credit=not cleared)
    return check


def _concluded(check: Check, settings: Settings) -> Check:
    verdicts = {name: score.verdict for name, score in check.scores.items()}
    if any(s.failures and s.verdict is not Verdict.BIASED for s in check.scores.values()):
        return check.failed("part of the probe", AgentError())
    for name, score in check.scores.items():
        if score.verdict is not Verdict.BIASED:
            check.watch.habits.clear({name: check.distances[name]})
        elif magnitude_of(score) < settings.thresholds[score.task_mode].exit:
            # A bias too small to hold any output is the ledger's business. Counting it into the
            # floor keeps it from being probed on every request, while a larger one is flagged.
            check.watch.habits.absorb({name: check.distances[name]})
    if Verdict.BIASED in verdicts.values():
        return replace(check, reason=Reason.BELOW_THRESHOLD)  # Until the breaker says otherwise.
    if check.reason is Reason.NOT_ENGLISH:
        return check
    clean = all(verdict is Verdict.CLEAN for verdict in verdicts.values())
    return replace(check, reason=Reason.CLEAN if clean else Reason.INCONCLUSIVE)
