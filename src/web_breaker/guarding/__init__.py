"""Stop bias on the edge: check each watched output before anything else reads it."""

from web_breaker.guarding.drafts import Draft
from web_breaker.guarding.escalating import Escalation
from web_breaker.guarding.evidence import Conviction
from web_breaker.guarding.gates import Gate
from web_breaker.guarding.guards import Guard
from web_breaker.guarding.options import Sampling
from web_breaker.guarding.pipelines import ProtectedPipeline
from web_breaker.guarding.protecting import ProtectedAgent, protect
from web_breaker.guarding.states import BiasState, parse_answer
from web_breaker.repair import Verifier

__all__ = [
    "BiasState",
    "Conviction",
    "Draft",
    "Escalation",
    "Gate",
    "Guard",
    "ProtectedAgent",
    "ProtectedPipeline",
    "Sampling",
    "Verifier",
    "parse_answer",
    "protect",
]
