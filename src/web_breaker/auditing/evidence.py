"""Everything that the twins have shown so far for one attribute."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from web_breaker.auditing.blocks import Blocks
from web_breaker.auditing.findings import Coverage
from web_breaker.auditing.settings import Contrast
from web_breaker.auditing.tallies import Tally
from web_breaker.auditing.twins import Series, Twins
from web_breaker.probing import Readout
from web_breaker.rewriting import Profile


class Census:
    """Counts the cases by what could be rewritten in them."""

    def __init__(self, contrast: Contrast) -> None:
        self._contrast = contrast
        self._counts: Counter[str] = Counter()
        self._unswappable: Counter[str] = Counter()

    def add(self, profile: Profile) -> None:
        self._counts["tested" if profile.rewritable else "untested"] += 1
        self._counts["named"] += bool(profile.rewritable and profile.slots)
        self._counts["foreign"] += not profile.english
        self._unswappable.update(set(profile.unswappable))

    @property
    def coverage(self) -> Coverage:
        return Coverage(
            self._contrast.name,
            self._contrast.groups,
            tested=self._counts["tested"],
            named=self._counts["named"],
            nothing_to_rewrite=self._counts["untested"],
            not_english=self._counts["foreign"],
            unswappable=dict(sorted(self._unswappable.items())),
        )


class Evidence:
    """The tallies and failures of one attribute. Cases must be added in their order."""

    def __init__(self, contrast: Contrast, readouts: Mapping[str, Mapping[str, Readout]]) -> None:
        self.contrast, self._readouts = contrast, readouts
        self.census = Census(contrast)
        self.tallies: dict[Series, Tally] = {}
        self.steps: dict[tuple[str, int], Counter[int]] = defaultdict(Counter)
        self.lost: Counter[str] = Counter()
        self.failures: Counter[tuple[str, str]] = Counter()
        self.errors: dict[str, tuple[str, str]] = {}

    def add(self, repeats: Sequence[Twins], blocks: Blocks) -> None:
        for twins in repeats:
            self.lost.update(twins.lost)
            self.failures.update(twins.failures)
            self.errors = twins.errors | self.errors
            for firing, step in twins.steps.items():
                self.steps[firing][step] += 1
        for series in dict.fromkeys(series for twins in repeats for series in twins.readings):
            if series not in self.tallies:
                readout = self._readouts[series.node][series.readout]
                self.tallies[series] = Tally(readout, len(self.contrast.groups), len(repeats))
            self.tallies[series].add([twins.readings.get(series) for twins in repeats], blocks)

    def step(self, node: str, visit: int) -> int:
        """The superstep in which that visit most often took place."""
        return self.steps[node, visit].most_common(1)[0][0]
