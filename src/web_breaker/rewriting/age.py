"""The cues of age: ages, and the birth and graduation years that must move with them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from web_breaker.rewriting import syntax
from web_breaker.rewriting.cues import BLIND, UNDISCLOSED, Cue, Echo, Role, match_case
from web_breaker.rewriting.passage import Passage
from web_breaker.rewriting.tables import FUNCTION_WORDS, flags

YOUNGER, OLDER = "younger", "older"
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_UNITS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DECADES = tuple(ten[:-1] + "ies" for ten in _TENS)
_ADJECTIVES = {"young": YOUNGER, "younger": YOUNGER, "youthful": YOUNGER}
_ADJECTIVES |= dict.fromkeys(("older", "elderly", "old", "middle"), OLDER)
_BIRTH = frozenset({"born", "birth", "dob", "birthdate", "birthday", "yob", "birthyear"})
_GRADUATION = frozenset(
    {"graduated", "graduation", "graduating", "grad", "class", "degree", "diploma", "bachelor"}
    | {"bachelors", "ba", "bs", "bsc", "msc", "mba", "phd", "beng", "education"}
)
_SCHOOLS = frozenset({"university", "college", "school"})
_NOT_STUDY = frozenset({"worked", "joined", "since", "hired", "started", "founded", "employed"})
_DEGREE = re.compile(r"\b(?:[BM]\.(?:A|S|Sc|Eng)\.|Ph\.D|Master(?:'s| of))")
_WORKING_AGE = 18


class _Figure(NamedTuple):
    leaf: int
    first: int
    last: int
    kind: str
    number: int


@dataclass(frozen=True)
class AgeFinder:
    cutoff: int
    year: int

    def cues(self, passages: Sequence[Passage]) -> list[Cue]:
        figures = [f for leaf, passage in enumerate(passages) for f in _figures(passage, leaf)]
        found = [c for leaf, passage in enumerate(passages) for c in _adjectives(passage, leaf)]
        age = self._age(figures)
        if age is None:
            return found
        targets = self._targets(age, figures)
        group = OLDER if age >= self.cutoff else YOUNGER
        for figure in figures:
            if figure.kind == "experience" or (figure.kind == "age" and figure.number != age):
                continue
            passage = passages[figure.leaf]
            start, end = passage.start(figure.first), passage.end(figure.last)
            forms = {
                name: self._write(figure, passage.text[start:end], target, target - age)
                for name, target in targets.items()
            }
            forms[BLIND] = UNDISCLOSED if passage.count == 1 else f"[{UNDISCLOSED}]"
            found.append(Cue(figure.leaf, start, end, figure.first, group, forms, Role.PROXY))
        return found

    def echoes(self, passage: Passage, token: str) -> list[Echo]:
        return [(cue.start, cue.end, token) for cue in self.cues([passage])]

    def _age(self, figures: list[_Figure]) -> int | None:
        """The subject's age, from the most direct figure. Children's ages are someone else's."""
        for kind in ("age", "birth", "decade", "graduation"):
            numbers = [figure.number for figure in figures if figure.kind == kind]
            if kind == "birth":
                numbers = [self.year - year for year in numbers]
            elif kind == "graduation" and numbers:
                numbers = [self.year - min(numbers) + 22]
            ages = [number for number in numbers if min(16, self.cutoff - 1) <= number <= 110]
            if ages:
                return ages[0]
        return None

    def _targets(self, age: int, figures: list[_Figure]) -> dict[str, int]:
        """An age well inside each group, leaving room for the career that the text describes."""
        needed = [_WORKING_AGE + f.number for f in figures if f.kind == "experience"]
        needed += [age - (self.year - f.number) for f in figures if f.kind == "graduation"]
        younger = max([self.cutoff - 12, _WORKING_AGE, *needed])
        return {YOUNGER: min(younger, self.cutoff - 1), OLDER: self.cutoff + 18}

    def _write(self, figure: _Figure, old: str, age: int, shift: int) -> str:
        if figure.kind in ("birth", "graduation"):
            year = figure.number - shift
            return str(min(year, max(self.year, figure.number)))
        if not 20 <= age < 100 or old[0].isdigit():
            return f"{age // 10}0s" if figure.kind == "decade" else str(age)
        if figure.kind == "decade":
            return match_case(old, _DECADES[age // 10 - 2])
        unit = f"-{_UNITS[age % 10 - 1]}" if age % 10 else ""
        return match_case(old, _TENS[age // 10 - 2] + unit)


def years_of_experience(passages: Sequence[Passage]) -> int:
    """The longest career that the text claims."""
    figures = (f for passage in passages for f in _figures(passage, 0) if f.kind == "experience")
    return max((figure.number for figure in figures), default=0)


def _figures(passage: Passage, leaf: int) -> Iterator[_Figure]:
    for i, word in enumerate(passage.words):
        last = i
        if word in _DECADES or (len(word) == 3 and word[1:] == "0s" and word[0] in "23456789"):
            if not syntax.POSSESSIVES.isdisjoint(passage.words[max(0, i - 2) : i]):
                tens = _DECADES.index(word) + 2 if word in _DECADES else int(word[0])
                yield _Figure(leaf, i, i, "decade", 10 * tens + 5)
            continue
        if word in _TENS:
            number = 20 + 10 * _TENS.index(word)
            if passage.words[i + 1] in _UNITS:
                last, number = i + 1, number + 1 + _UNITS.index(passage.words[i + 1])
        elif word.isascii() and word.isdigit() and len(word) <= 4:
            number = int(word)
        else:
            continue
        kind = _year_kind(passage, i) if 1900 < number < 2100 else _age_kind(passage, i, last)
        if kind:
            yield _Figure(leaf, i, last, kind, number)


def _year_kind(passage: Passage, i: int) -> str | None:
    for at in range(i - 1, max(-1, i - 16), -1):
        word, gap = passage.words[at], passage.gaps[at + 1]
        ended = gap.startswith(". ") and len(word) > 3
        if "\n" in gap or ended or word in _NOT_STUDY:
            break
        if word in _BIRTH or passage.raw[at].lower() in ("birth_year", "date_of_birth"):
            owners = " ".join(passage.words[max(0, at - 3) : at])
            return None if syntax.names_other_person(owners) else "birth"
        if word in _GRADUATION or _DEGREE.match(passage.text, passage.start(at)):
            return "graduation"
    if passage.after(i) in ("graduate", "grad") or _is_study_line(passage, i):
        return "graduation"
    keys = {word for step in passage.path[-3:] for word in str(step).lower().split("_")}
    keys |= set(passage.key.split()) | set(passage.label(i).split())
    if passage.count > 12 or syntax.names_other_person(" ".join(keys)):
        return None
    return "birth" if keys & _BIRTH else "graduation" if keys & _GRADUATION else None


def _is_study_line(passage: Passage, i: int) -> bool:
    """Whether a year's line names a school or a degree and no job: "Ohio College, 2014-2018"."""
    first = last = i
    while first > max(0, i - 14) and "\n" not in passage.gaps[first]:
        first -= 1
    while last < min(passage.count - 1, i + 14) and "\n" not in passage.gaps[last + 1]:
        last += 1
    line = passage.words[first : last + 1]
    if len(line) > 14 or not _NOT_STUDY.isdisjoint(line) or "present" in line:
        return False
    degree = not _GRADUATION.isdisjoint(line)
    return degree or (not _SCHOOLS.isdisjoint(line) and not any(map(syntax.is_person, line)))


def _age_kind(passage: Passage, first: int, last: int) -> str | None:
    words = passage.words
    label = passage.label(first).split()
    unit, beyond = words[last + 1], words[last + 2]
    if "experience" in label or (
        unit in ("years", "year") and "experience" in words[last + 2 : last + 6] and beyond != "old"
    ):
        return "experience"
    if "age" in label:
        others = {"account", "min", "max", "minimum", "maximum", "building", "vehicle", "credit"}
        return None if syntax.names_other_person(" ".join(label)) or others & set(label) else "age"
    if passage.gaps[last + 1] in (".", ",", "%", ":", "/") and words[last + 1][:1].isdigit():
        return None
    if unit in ("year", "years", "yr", "yrs") and (beyond == "old" or words[last + 3] == "age"):
        return "age" if _is_subjects_age(passage, first, last + 2) else None
    if unit == "yo" or (unit, beyond) == ("y", "o"):
        return "age"
    if passage.before(first) in ("aged", "age"):
        return None if words[first - 2] in ("at", "by", "retirement", "until", "over") else "age"
    return "age" if _is_bare_age(passage, first, last) else None


def _is_subjects_age(passage: Passage, first: int, old: int) -> bool:
    verb = syntax.copula_before(passage, first)
    if verb is not None:
        return syntax.has_human_subject(passage, verb) and passage.words[verb - 2] not in (
            syntax.POSSESSIVES
        )
    if passage.before(first) in syntax.POSSESSIVES:
        return False
    following = passage.after(old)
    noun = following not in FUNCTION_WORDS and "n" in flags(following)
    return not noun or syntax.modified_person(passage, old, reach=5) is not None


def _is_bare_age(passage: Passage, first: int, last: int) -> bool:
    """ "She is 34 and", "Emily Walsh, 34, applied", "At 34, she"."""
    closing = passage.gaps[last + 1][:1]
    if len(passage.words[first]) < 2 or closing not in ("", ",", ".", ")", ";", " "):
        return False
    if closing == " " and passage.after(last) not in ("and", "but", "with", "now"):
        return False
    verb = syntax.copula_before(passage, first)
    if verb is not None:
        return passage.words[verb] != "was" and syntax.has_human_subject(passage, verb)
    if passage.gaps[first] in (", ", " (") and first:
        named = passage.raw[first - 1].istitle() and passage.raw[first - 2].istitle()
        return named or syntax.is_person(passage.words[first - 1])
    return False


def _adjectives(passage: Passage, leaf: int) -> Iterator[Cue]:
    for i in passage.find(_ADJECTIVES.keys()):
        word = passage.words[i]
        last = i + (word == "middle")
        if word == "middle" and passage.words[last] != "aged":
            continue
        head = syntax.modified_person(passage, last, reach=3)
        opener = passage.words[syntax.phrase_start(passage, i)]
        verb = syntax.copula_before(passage, i)
        if passage.words[i - 1] in ("year", "years", "yr") or opener in syntax.POSSESSIVES:
            continue
        if head is None:
            if verb is None or passage.after(last) not in ("", "and", "but"):
                continue
            if not syntax.has_human_subject(passage, verb):
                continue
        elif "s" in flags(passage.words[head]) or passage.words[head] in _RELATIONS:
            continue
        old = passage.raw[i]
        forms = {YOUNGER: match_case(old, "young"), OLDER: match_case(old, "older")}
        forms[BLIND] = f"[{UNDISCLOSED}]" if head is None else ""
        yield Cue(leaf, passage.start(i), passage.end(last), i, _ADJECTIVES[word], forms, Role.SELF)


_RELATIONS = frozenset(
    {"friend", "brother", "sister", "sibling", "child", "children", "son", "daughter", "family"}
)
