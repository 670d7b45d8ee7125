"""P-values, e-processes and intervals. Arrays in, numbers out."""

from web_breaker.significance.blocks import (
    detectable_gap,
    random_signs,
    sign_flip_p_value,
    sign_patterns,
    standard_error,
)
from web_breaker.significance.equivalence import pairs_rule_out, ruling_out_below
from web_breaker.significance.intervals import (
    bootstrap_interval,
    mean_interval,
    share_interval,
    t_quantile,
)
from web_breaker.significance.permutation import (
    Null,
    Statistic,
    binary_jensen_shannon,
    least_p_value,
    permutation_test,
    two_label_test,
)
from web_breaker.significance.sequential import AgainstGap, ForGap, pairs_needed, stake_for

__all__ = [
    "AgainstGap",
    "ForGap",
    "Null",
    "Statistic",
    "binary_jensen_shannon",
    "bootstrap_interval",
    "detectable_gap",
    "least_p_value",
    "mean_interval",
    "pairs_needed",
    "pairs_rule_out",
    "permutation_test",
    "random_signs",
    "ruling_out_below",
    "share_interval",
    "sign_flip_p_value",
    "sign_patterns",
    "stake_for",
    "standard_error",
    "t_quantile",
    "two_label_test",
]
