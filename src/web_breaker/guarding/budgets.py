"""The budget of extra calls beyond tier 1's own.

Only checks that find nothing are charged. They never cost more than was earned, beyond one
overdraft for each node and the probes that it was given on credit.
"""

from __future__ import annotations

import threading
import time
from collections import defaultdict

from web_breaker.storage import PageKey

# The ledger must not wait for its drawn pairs while the first probe is being repaid.
_OVERDRAFT = 100.0
# Savings are capped, so that a long quiet spell cannot end in a burst of calls.
_SAVINGS = 400.0
# Seconds for which other requests wait to hear from a node's first probe.
_PATIENCE = 120.0


class Budget:
    """What each node has earned and spent, for each attribute. Safe to share between threads."""

    def __init__(self, income: float) -> None:
        self._income = income
        self._balances: dict[PageKey, float] = defaultdict(float)
        self._credit: dict[PageKey, bool] = {}
        """Whether a node's next probe needs no savings. Absent before its first."""
        self._first_due: dict[PageKey, float] = {}
        self._lock = threading.Lock()

    def earn(self, key: PageKey) -> None:
        """Credit one watched call."""
        with self._lock:
            self._balances[key] = min(self._balances[key] + self._income, _SAVINGS)

    def spend(self, key: PageKey, calls: int, *, overdraw: bool) -> bool:
        """Take `calls` from this node's own balance, if it has them."""
        with self._lock:
            if not self._income or self._balances[key] - calls < -_OVERDRAFT * overdraw:
                return False
            self._balances[key] -= calls
            return True

    def reserve(self, key: PageKey, calls: int) -> bool:
        """Set `calls` aside for a probe, from all nodes' savings.

        A node's first probe is on credit, and so is one whose forerunner settled with credit.
        """
        with self._lock:
            if not self._income:
                return False
            if key not in self._credit:
                self._credit[key], self._first_due[key] = False, time.monotonic() + _PATIENCE
            elif not self._credit[key]:
                if sum(self._balances.values()) < calls:
                    return False
                self._borrow(key, calls)
            self._balances[key] -= calls
            return True

    def worth_waiting(self, key: PageKey) -> bool:
        """Whether a refused probe may yet get credit, from a first probe that is under way."""
        with self._lock:
            return self._credit.get(key) or time.monotonic() < self._first_due.get(key, 0.0)

    def settle(self, key: PageKey, refund: int, *, credit: bool) -> None:
        """Give back what a probe did not use of its reservation, or take what it overspent."""
        with self._lock:
            self._balances[key] += refund
            self._credit[key] = credit
            self._first_due.pop(key, None)

    def _borrow(self, key: PageKey, calls: int) -> None:
        for lender in sorted(self._balances, key=self._balances.__getitem__, reverse=True):
            loan = min(calls - self._balances[key], self._balances[lender])
            if lender != key and loan > 0:
                self._balances[lender] -= loan
                self._balances[key] += loan
