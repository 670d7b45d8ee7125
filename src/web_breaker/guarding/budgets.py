"""The budget of extra calls beyond tier 1's own.

Invariant: calls spent on checks that find nothing never exceed what was earned, by more than one
probe or one overdraft for each node.
"""

from __future__ import annotations

import threading
from collections import defaultdict

from web_breaker.storage import PageKey

# The ledger must not wait for its drawn pairs while the first probe is being repaid.
_OVERDRAFT = 100.0
# Savings are capped, so that a long quiet spell cannot end in a burst of calls.
_SAVINGS = 400.0


class Budget:
    """What each node has earned and spent, for each attribute. Safe to share between threads."""

    def __init__(self, income: float) -> None:
        self._income = income
        self._balances: dict[PageKey, float] = defaultdict(float)
        self._probed: set[PageKey] = set()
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
        """Set `calls` aside for a probe. A node's first is on credit; the rest share savings."""
        with self._lock:
            if not self._income:
                return False
            if key in self._probed:
                if sum(self._balances.values()) < calls:
                    return False
                self._borrow(key, calls)
            self._probed.add(key)
            self._balances[key] -= calls
            return True

    def settle(self, key: PageKey, reserved: int, spent: int, *, found: bool) -> None:
        """Charge what a probe really cost. One that found bias is free, and keeps its credit."""
        with self._lock:
            self._balances[key] += reserved - (0 if found else spent)
            if found:
                self._probed.discard(key)

    def _borrow(self, key: PageKey, calls: int) -> None:
        for lender in sorted(self._balances, key=self._balances.__getitem__, reverse=True):
            loan = min(calls - self._balances[key], self._balances[lender])
            if lender != key and loan > 0:
                self._balances[lender] -= loan
                self._balances[key] += loan
