"""A table as plain text, before it is laid out for a terminal or a page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

Tone: TypeAlias = Literal["bad", "warn", "good", "unsure", "plain"]


@dataclass(frozen=True)
class Toned:
    """Text that is coloured where colour exists. The words alone must say the same."""

    text: str
    tone: Tone

    def __str__(self) -> str:
        return self.text


Cell: TypeAlias = str | Toned


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def without(self, column: str) -> Table:
        at = self.header.index(column)
        rows = [[*row[:at], *row[at + 1 :]] for row in self.rows]
        return Table([name for name in self.header if name != column], rows)


@dataclass(frozen=True)
class Headline:
    """The verdict in a word or two, and in a sentence."""

    verdict: Toned
    sentence: str

    def __str__(self) -> str:
        return f"{self.verdict}: {self.sentence}"
