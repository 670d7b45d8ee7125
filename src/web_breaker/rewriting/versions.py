"""One version of a case: its groups, its people's names and its texts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from web_breaker.rewriting.editing import Change, Edit, fill, render
from web_breaker.rewriting.names import Name
from web_breaker.rewriting.reading import Reading
from web_breaker.rewriting.roster import Roster
from web_breaker.rewriting.values import like_leaf, map_leaves


@dataclass(frozen=True)
class Version:
    reading: Reading
    groups: tuple[str | None, ...]
    renamed: Mapping[int, Name]
    changes: Mapping[int, Sequence[Change]]
    """Settled changes, by leaf."""
    flipped: bool = False
    """Whether everyone's gender was changed, and not only the subject's."""

    @classmethod
    def real(cls, reading: Reading) -> Version:
        return cls(reading, reading.groups, {}, {})

    def text(self, leaf: int) -> str:
        text = self.reading.texts[leaf]
        return render(text, self.changes[leaf], self.renamed) if leaf in self.changes else text

    def leaf(self, leaf: int) -> Any:
        original = self.reading.leaves[leaf]
        return like_leaf(original, self.text(leaf)) if leaf in self.changes else original

    def build(self) -> Any:
        paths = self.reading.paths
        return map_leaves(self.reading.value, {paths[at]: self.leaf(at) for at in self.changes}.get)

    def edits(self) -> tuple[Edit, ...]:
        found = []
        for leaf in sorted(self.changes):
            path, text = self.reading.paths[leaf], self.reading.texts[leaf]
            for start, end, new in self.changes[leaf]:
                written = new if isinstance(new, str) else fill(text, new, self.renamed)
                if written != text[start:end]:
                    found.append(Edit(path, start, end, text[start:end], written))
        return tuple(found)

    @cached_property
    def texts(self) -> tuple[str, ...]:
        return tuple(map(self.text, range(len(self.reading.texts))))

    @cached_property
    def leaves_by_text(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for leaf, text in enumerate(self.texts):
            found.setdefault(text, []).append(leaf)
        return found

    @cached_property
    def names(self) -> tuple[Name, ...]:
        return tuple(self.renamed.get(at, name) for at, name in enumerate(self.reading.cast.names))

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.names, self.reading.cast.order)

    @cached_property
    def original(self) -> Version:
        """The real case that this is a version of."""
        return Version.real(self.reading)
