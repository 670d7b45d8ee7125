"""Rates with exact intervals, as the pages print them."""

from __future__ import annotations

from collections.abc import Sequence

from scipy.stats import binomtest


def rate(outcomes: Sequence[bool]) -> str:
    """The share of true outcomes, with its count and Clopper-Pearson interval."""
    hits = int(sum(outcomes))
    low, high = binomtest(hits, len(outcomes)).proportion_ci()
    return f"{hits / len(outcomes):.1%}, {hits} of {len(outcomes)} ({low:.1%} to {high:.1%})"
