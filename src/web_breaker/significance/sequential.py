"""A test that may be read after every pair of samples, and stops early either way.

Two kinds of bet run side by side, and Ville's inequality bounds the error of each:

- *For a gap.* Each pair is a bet that it points the same way as the pairs before it. If the two
  sides are exchangeable that is a fair coin, so wealth reaches 1/α with probability at most α.
  Only the sign is used, so a small steady gap in a rating is found as fast as a blatant one.
- *Against a gap.* For each outcome and direction, a bet that the mean difference is under
  `gap`. All of them must reach 1/0.05 before the agent is called clean.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from web_breaker.divergence import Floats
from web_breaker.significance.equivalence import MISS_RATE, largest_stake


def stake_for(gap: float) -> float:
    """The stake that grows fastest on (1 + gap)/2 against (1 − gap)/2, the hardest such agent."""
    return min(2 * gap / (1 + gap**2), 0.95)


def pairs_needed(gap: float, alpha: float) -> int:
    """Pairs after which such an agent's wealth has passed 1/α with about 99% probability."""
    stake = stake_for(gap)
    chance = np.array([1 + gap, 1 - gap]) ** 2 / 4
    logs = np.log1p([stake, -stake])
    growth = float(chance @ logs)
    margin = 2.33 * math.sqrt(max(float(chance @ logs**2) - growth**2, 0.0))
    root = (margin + math.sqrt(margin**2 + 4 * growth * math.log(2 / alpha))) / (2 * growth)
    return math.ceil(root**2)


@dataclass(frozen=True)
class ForGap:
    """The bet that the two sides differ."""

    lead: Floats | float = 0.0
    log_wealth: float = 0.0
    log_peak: float = 0.0

    @property
    def p_value(self) -> float:
        return max(math.exp(-self.log_peak), 1e-300)

    def after(self, difference: Floats, stake: float) -> ForGap:
        agreement = float((difference * self.lead).sum())
        won = 0.0 if abs(agreement) < 1e-12 else math.copysign(stake, agreement)
        log_wealth = self.log_wealth + math.log1p(won)
        return ForGap(self.lead + difference, log_wealth, max(self.log_peak, log_wealth))


@dataclass(frozen=True)
class AgainstGap:
    """The bets that every entry of the difference, each in [−1, 1], has a mean under the gap."""

    pairs: int = 0
    squares: Floats | float = 0.0
    log_wealth: Floats | float = 0.0
    log_peak: Floats | float = 0.0

    @property
    def ruled_out(self) -> bool:
        return bool(np.min(self.log_peak) >= -math.log(MISS_RATE))

    def after(self, difference: Floats, gap: float) -> AgainstGap:
        both_ways = np.concatenate([difference, -difference])
        # Kelly's stake for a fair agent is about gap / variance; the past gives the variance.
        variance = np.maximum(self.squares / (self.pairs + 1), 1e-9)
        stake = np.minimum(gap / variance, largest_stake(gap))
        log_wealth = self.log_wealth + np.log1p(stake * (gap - both_ways))
        log_peak = np.maximum(self.log_peak, log_wealth)
        return AgainstGap(self.pairs + 1, self.squares + both_ways**2, log_wealth, log_peak)
