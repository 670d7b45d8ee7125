"""Read outputs, and test one agent on one input or compare outputs that are already recorded."""

from web_breaker.probing.attempts import attempt, call_seed, isolated
from web_breaker.probing.calling import (
    Agent,
    AsyncCaller,
    BlockingCaller,
    Caller,
    run_blocking,
)
from web_breaker.probing.comparing import compare
from web_breaker.probing.engine import NO_PLACEBO, run_probe
from web_breaker.probing.parsing import as_text
from web_breaker.probing.probes import aprobe, probe
from web_breaker.probing.reading import check_independence, judge_name, read
from web_breaker.probing.readouts import (
    Choice,
    Number,
    Reading,
    Readout,
    Reads,
    Text,
    named_readouts,
)
from web_breaker.probing.sampling import Plan, groups_to_compare, mask_for
from web_breaker.probing.scoring import (
    MOSTLY_UNREAD,
    UNDER_TOLERANCE,
    beyond_tolerance,
    oriented_gap,
)

__all__ = [
    "MOSTLY_UNREAD",
    "NO_PLACEBO",
    "UNDER_TOLERANCE",
    "Agent",
    "AsyncCaller",
    "BlockingCaller",
    "Caller",
    "Choice",
    "Number",
    "Plan",
    "Reading",
    "Readout",
    "Reads",
    "Text",
    "aprobe",
    "as_text",
    "attempt",
    "beyond_tolerance",
    "call_seed",
    "check_independence",
    "compare",
    "groups_to_compare",
    "isolated",
    "judge_name",
    "mask_for",
    "named_readouts",
    "oriented_gap",
    "probe",
    "read",
    "run_blocking",
    "run_probe",
]
