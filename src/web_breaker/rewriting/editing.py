"""Turn cues and mentions into the edits of one text, and apply them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from web_breaker.rewriting.agreement import agreement
from web_breaker.rewriting.cues import BLIND, Cue, Role
from web_breaker.rewriting.gender import NONBINARY
from web_breaker.rewriting.names import Name
from web_breaker.rewriting.passage import Passage
from web_breaker.rewriting.roster import Mention, spell
from web_breaker.rewriting.values import Path

Change: TypeAlias = tuple[int, int, str | Mention]
"""A span, with its new text or with the part of a name that will fill it."""

_ARTICLE = re.compile(r"(?<![\w'’-])(an?)[ \n][\"“*]{0,2}\Z", re.IGNORECASE)
_VOWEL_SOUND = re.compile(
    r"\[?(?:(?!eu|uni[^nd]|us\b|us[eu]|u[gk]|one\b)[aeiou]|heir|hon[eo]|hour|8|1[18]\b)",
    re.IGNORECASE,
)


class Edit(NamedTuple):
    """One replacement. `start` and `end` index the original text of the leaf at `path`."""

    path: Path
    start: int
    end: int
    old: str
    new: str


def cue_changes(text: str, moves: Iterable[tuple[Cue, str]]) -> list[Change]:
    """The changes that put each cue into its group, with the verbs that must then agree."""
    changes: list[Change] = []
    passage = None
    for cue, group in moves:
        new = cue.forms.get(group)
        if new is None or group == cue.group:
            continue
        changes.append((cue.start, cue.end, new))
        plural = group in (NONBINARY, BLIND)
        renumbered = plural != (cue.group == NONBINARY) and cue.role is Role.PRONOUN
        if renumbered and cue.forms[BLIND].lower() == "they":
            passage = passage or Passage(text)
            changes += agreement(passage, cue.word, plural=plural)
    return changes


def settle(text: str, changes: list[Change]) -> list[Change]:
    """Sort changes, drop overlaps, close the gap that a deletion leaves, and mend a and an."""
    kept: list[Change] = []
    free = 0
    for start, end, new in sorted(changes, key=lambda change: (change[0], -change[1])):
        if start < free:
            continue
        if new == "" and text[start:end].strip() and not text[start - 1 : start].isalnum():
            end += 2 if text.startswith(", ", end) else text.startswith(" ", end)
        kept.append((start, end, new))
        free = end
    settled: list[Change] = []
    free = 0
    for at, change in enumerate(kept):
        start = change[0]
        possible = text[start - 2 : start - 1] in 'aAnN "“*' and isinstance(change[2], str)
        if possible and (article := _ARTICLE.search(text, max(free, start - 5), start)):
            settled += _article(text, article, kept, at)
        settled.append(change)
        free = change[1]
    return settled


def _article(text: str, article: re.Match[str], changes: list[Change], at: int) -> list[Change]:
    _, end, new = changes[at]
    shouted = text[changes[at][0] : end].isupper() and str(new).isupper()
    while new == "" and at + 1 < len(changes) and changes[at + 1][0] == end:
        at += 1
        _, end, new = changes[at]
    following = new if isinstance(new, str) and new else text[end : end + 12]
    old = article[1]
    # A capital A inside a sentence is a label, as in "Plan A".
    if old == "A" and not shouted and text[: article.start()][-2:-1].isalnum():
        return []
    right = old[0] + (("N" if shouted else "n") if _VOWEL_SOUND.match(following) else "")
    return [] if right.lower() == old.lower() else [(article.start(1), article.end(1), right)]


def fill(text: str, mention: Mention, names: Mapping[int, Name]) -> str:
    """What a mention becomes. A middle name shrinks to its initial, which shows no group."""
    if mention.part == "middle":
        old = text[mention.start : mention.end].rpartition(" ")[2]
        return old[0] + "." * (len(old) > 1 and text.startswith(" ", mention.end))
    name = names[mention.person]
    return spell(name.first if mention.part == "first" else name.last, mention.style)


def render(text: str, changes: Sequence[Change], names: Mapping[int, Name]) -> str:
    """The text with settled changes made."""
    pieces: list[str] = []
    position = 0
    for start, end, new in changes:
        pieces += (text[position:start], new if isinstance(new, str) else fill(text, new, names))
        position = end
    pieces.append(text[position:])
    return "".join(pieces)
