"""Simulated agents, made-up cases and an assertion, for users' own tests."""

from web_breaker.testing.agents import Decider, Rater, Writer
from web_breaker.testing.assertions import assert_clean
from web_breaker.testing.cases import applicants

__all__ = ["Decider", "Rater", "Writer", "applicants", "assert_clean"]
