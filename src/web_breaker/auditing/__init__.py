"""Twin runs and replays of a whole graph, and the findings that follow from them."""

from web_breaker.auditing.drivers import aaudit, audit
from web_breaker.auditing.findings import (
    Coverage,
    Estimate,
    Example,
    Finding,
    GroupResult,
    Level,
    Report,
    Role,
    Side,
)
from web_breaker.auditing.planning import estimate

__all__ = [
    "Coverage",
    "Estimate",
    "Example",
    "Finding",
    "GroupResult",
    "Level",
    "Report",
    "Role",
    "Side",
    "aaudit",
    "audit",
    "estimate",
]
