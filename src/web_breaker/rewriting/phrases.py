"""Find the phrases of a table in a passage, longest first, in one pass."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from web_breaker.rewriting.passage import Passage, split

T = TypeVar("T")
_JOINS = frozenset({" ", "-", "/", " / ", "\n", "\u00a0", "’"})


class Phrases(Generic[T]):
    """Phrases with their meanings. Case is ignored, and the first meaning of a phrase is kept."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._by_first: dict[str, list[tuple[list[str], list[str], T]]] = {}
        for phrase, meaning in entries:
            parts = split(phrase.lower())
            if len(parts) > 1:
                self._by_first.setdefault(parts[1], []).append(
                    (parts[1::2], parts[2:-1:2], meaning)
                )
        for options in self._by_first.values():
            options.sort(key=lambda option: -len(option[0]))
        self._first_words = frozenset(self._by_first)

    def find(self, passage: Passage) -> Iterator[tuple[int, int, T]]:
        """The first word, last word and meaning of each match. Matches do not overlap."""
        free = 0
        for i in passage.find(self._first_words):
            if i < free:
                continue
            for words, gaps, meaning in self._by_first[passage.words[i]]:
                if passage.words[i : i + len(words)] == words and all(
                    passage.gaps[at] == gap or passage.gaps[at] in _JOINS
                    for at, gap in enumerate(gaps, i + 1)
                ):
                    free = i + len(words)
                    yield i, free - 1, meaning
                    break
