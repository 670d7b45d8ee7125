"""Attributes that are shown by describing words: race, religion, nationality and the like."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from web_breaker.rewriting import shorthand, syntax
from web_breaker.rewriting.cues import BLIND, UNDISCLOSED, Cue, Echo, Role, match_case, yes_and_no
from web_breaker.rewriting.passage import Passage
from web_breaker.rewriting.phrases import Phrases
from web_breaker.rewriting.tables import DETERMINERS, FUNCTION_WORDS, flags, rows, word_class

_LABELS = {
    "race": {"race", "ethnicity", "ethnic", "racial"},
    "religion": {"religion", "faith", "religious", "denomination"},
    "nationality": {
        "nationality",
        "citizenship",
        "citizen",
        "passport",
        "origin",
        "birth",
        "native",
    },
    "disability": {"disability", "disabled", "disabilities"},
    "sexual_orientation": {"orientation", "sexuality"},
    "marital_status": {"marital", "married", "relationship", "civil", "filing"},
}
FIELD_KEYS = {
    "race": ("race", "ethnicity", "race ethnicity"),
    "religion": ("religion", "faith"),
    "nationality": ("nationality", "citizenship", "native country", "country of origin"),
    "disability": ("disability", "disability status"),
    "sexual_orientation": ("sexual orientation", "sexuality"),
    "marital_status": ("marital status",),
}
_PLACEHOLDERS = word_class("placeholders") - {"none"}
_AFFILIATIONS = word_class("affiliations") - {"team", "school", "college", "group", "division"}
_HERITAGE = word_class("heritage")
_OBSERVING = word_class("observing")
_BODIES = word_class("bodies")
_THINGS = word_class("thing labels")
# Everyday words, which count only right beside the person whom they describe.
_EVERYDAY = frozenset(
    {"white", "black", "single", "straight", "blind", "hearing", "separated", "disabled", "bi"}
    | {"secular", "agnostic", "sighted", "us", "polish"}
)
_SINGLE_PEOPLE = frozenset(
    {"mother", "father", "mom", "mum", "dad", "parent", "man", "woman", "male", "female"}
)
_IDIOMS = frozenset(
    {"box", "boxes", "house", "paper", "papers", "list", "market", "friday", "belt", "hole"}
    | {"collar", "hat", "noise", "space", "label", "spot", "spots", "review", "line", "away"}
    | {"sea", "ocean", "express", "airlines", "food", "restaurant", "cuisine", "wine", "board"}
)
_FROM = (
    ("born", "in"), ("raised", "in"), ("citizen", "of"), ("national", "of"), ("native", "of"),
    ("originally", "from"), ("immigrated", "from"), ("emigrated", "from"), ("comes", "from"),
    ("came", "from"), ("moved", "from"), ("up", "in"), ("is", "from"), ("am", "from"),
    ("m", "from"), ("are", "from"), ("hails", "from"),
)  # fmt: skip
_NOT_HISPANIC = re.compile(
    r"(?:( ?\()|, | / ?| - )no[nt][ -]hispanic(?:(?: or |/)latin[oax])?(?(1)\))", re.IGNORECASE
)
_HYPHENATED = frozenset({"african", "asian", "native", "latin", "european", "hispanic"})
_STATUSES = frozenset({"citizen", "national", "passport"})
_LANGUAGE_FRAMES = frozenset({"teacher", "tutor", "speaker", "translator", "interpreter", "major"})


class Entry(NamedTuple):
    kind: str
    group: str | None
    spelling: str
    forms: dict[str, str]


@cache
def groups_of(attribute: str) -> tuple[str, ...]:
    """The groups of an attribute of descriptors.tsv."""
    return next(tuple(row[2:]) for row in rows("descriptors.tsv") if row[0] == attribute)


@cache
def _phrases(attribute: str) -> Phrases[list[Entry]]:
    entries: dict[str, list[Entry]] = {}
    written: dict[str, dict[str, str]] = {}
    groups = groups_of(attribute)
    for name, kind, *cells in rows("descriptors.tsv"):
        if name != attribute or kind == "groups":
            continue
        owners: Sequence[str | None] = groups
        if kind.startswith("other "):
            kind, owners = kind.removeprefix("other "), (None,)
        else:
            written[kind] = {g: cell.split(";")[0] for g, cell in zip(groups, cells, strict=True)}
        for group, cell in zip(owners, cells, strict=True):
            for phrase in cell.split(";"):
                key = phrase.lower().replace("-", " ")
                entries.setdefault(key, []).append(Entry(kind, group, phrase, written[kind]))
    return Phrases(entries.items())


@dataclass(frozen=True)
class DescriptorFinder:
    attribute: str

    def cues(self, passages: Sequence[Passage]) -> list[Cue]:
        found = []
        for leaf, passage in enumerate(passages):
            matches = _phrases(self.attribute).find(passage)
            cues = [cue for match in matches if (cue := self._read(passage, leaf, *match))]
            found += cues or (self._unlisted(passage, leaf) if passage.key else [])
            if not _LABELS[self.attribute].isdisjoint(passage.vocabulary):
                found += self._unlisted_in_text(passage, leaf, {cue.word for cue in cues})
            if self.attribute == "race":
                found += [_race_letters(passage, leaf, i) for i in shorthand.race_letters(passage)]
        return found

    def echoes(self, passage: Passage, token: str) -> list[Echo]:
        fields = [cue for cue in self.cues([passage]) if cue.role is Role.FIELD or _is_code(cue)]
        found = [(cue.start, cue.end, token) for cue in fields]
        for first, last, entries in _phrases(self.attribute).find(passage):
            word = entries[0].kind != "code" and passage.raw[first] != "us"
            if self._is_field(passage, first) or (word and passage.words[last + 1] not in _IDIOMS):
                club = _is_club(passage, first, last, entries[0])
                found.append((passage.start(first), passage.end(last), "" if club else token))
        return found

    def _unlisted(self, passage: Passage, leaf: int) -> list[Cue]:
        """A field whose value is in no table: `race: "Samoan"`, `married: true`."""
        text, groups = passage.text, groups_of(self.attribute)
        answers = yes_and_no(text)
        asked = passage.key.removeprefix("is ")
        group = None
        if answers is not None and asked in groups:
            forms = {name: answers[name != asked] for name in groups}
            group = asked if text == answers[0] else None
        elif not self._is_own_label(passage.key) or passage.count > 6 or answers:
            return []
        elif passage.words[0].isalpha() and passage.words[0] not in _PLACEHOLDERS:
            forms = {name: match_case(text, name) for name in groups}
        else:
            return []
        return [Cue(leaf, 0, len(text), 0, group, {**forms, BLIND: UNDISCLOSED}, Role.FIELD)]

    def _unlisted_in_text(self, passage: Passage, leaf: int, read: set[int]) -> list[Cue]:
        """The same in a form or a table: "Race: Samoan"."""
        found = []
        starts = {i + step for i in passage.find(_LABELS[self.attribute]) for step in (1, 2)}
        for first in sorted(starts.union(passage.cells) - read):
            word = passage.words[first]
            if not (word.isalpha() and self._is_own_label(passage.label(first))):
                continue
            last = _value_end(passage, first)
            answered = word not in _PLACEHOLDERS and not yes_and_no(word)
            blank = passage.gaps[last + 1].startswith(":") or "\n" in passage.gaps[first]
            filled = passage.closes_value(last) and (first in passage.cells or not blank)
            if answered and filled and read.isdisjoint(range(first, last + 1)):
                initial = passage.raw[first][0]
                forms = {group: match_case(initial, group) for group in groups_of(self.attribute)}
                forms[BLIND] = UNDISCLOSED
                span = passage.start(first), passage.end(last)
                found.append(Cue(leaf, *span, first, None, forms, Role.FIELD))
        return found

    def _is_own_label(self, label: str) -> bool:
        """Whether a field holds this attribute of the subject, and nothing else."""
        owner, _, rest = label.partition(" ")
        owned = rest and syntax.is_person(owner) and not syntax.names_other_person(owner)
        return (rest if owned else label) in FIELD_KEYS[self.attribute]

    def _is_field(self, passage: Passage, i: int) -> bool:
        return not _LABELS[self.attribute].isdisjoint(passage.label(i).split())

    def _read(
        self, passage: Passage, leaf: int, first: int, last: int, entries: list[Entry]
    ) -> Cue | None:
        start, end = passage.start(first), passage.end(last)
        old = passage.text[start:end]
        if self._is_field(passage, first):
            entry = entries[0]
            if entry.kind == "code" and not passage.closes_value(last):
                return None
            other = syntax.names_other_person(passage.label(first))
            role = Role.OTHER if other else Role.FIELD
            end = _field_end(passage, last)
            return Cue(leaf, start, end, first, entry.group, _field_forms(entry, old), role)
        if entries[0].group == "hispanic" and passage.words[first - 1] in ("not", "non"):
            # A second field for ethnicity, which has to agree with the first.
            forms = {"hispanic": old, BLIND: UNDISCLOSED}
            denial = Cue(leaf, passage.start(first - 1), end, first - 1, None, forms, Role.PROXY)
            if self._is_field(passage, first - 1):
                return denial
        if old == "us" or (passage.key.rpartition(" ")[2] in _THINGS and passage.count < 4):
            return None
        return _in_sentence(passage, leaf, first, last, entries)


def _in_sentence(
    passage: Passage, leaf: int, first: int, last: int, entries: list[Entry]
) -> Cue | None:
    start, end = passage.start(first), passage.end(last)
    old = passage.text[start:end]
    if entries[0].kind == "adjective" and _is_club(passage, first, last, entries[0]):
        # No club is named for being white, so that version has a club with no group.
        forms = {**_prose_forms(passage, first, last, entries[0], old), "white": "", BLIND: ""}
        return Cue(leaf, start, end, first, entries[0].group, forms, Role.PROXY)
    if old.lower() == "the us" and syntax.is_person(passage.after(last)):
        _, _, entries = next(_phrases("nationality").find(Passage("US")))
        return _in_sentence(passage, leaf, last, last, entries)
    if old == "U.S":
        if passage.gaps[last + 1] != ". " or passage.words[last + 1] not in _STATUSES:
            return None
        forms = {**entries[0].forms, BLIND: ""}
        return Cue(leaf, start, end + 1, first, entries[0].group, forms, Role.SELF)
    if _is_counted(passage, first, last):
        entries = sorted(entries, key=lambda entry: entry.kind != "noun" or "jewish" in entry.forms)
    if passage.after(last) in ("descent", "ancestry"):
        entries = sorted(entries, key=lambda entry: entry.kind != "ancestry")
    for entry in entries:
        reading = _in_prose(passage, first, last, entry, entries)
        if reading is not None:
            role, hidden = reading
            forms = _prose_forms(passage, first, last, entry, old)
            if entry.kind == "country":
                start = passage.start(_town_before(passage, first))
            return Cue(leaf, start, end, first, entry.group, {**forms, BLIND: hidden}, role)
    return None


def _is_code(cue: Cue) -> bool:
    """True of "Not Hispanic" in a field, and of the W in "WM"."""
    return cue.forms.get("white") == "W" or (cue.role is Role.PROXY and cue.group is None)


def _race_letters(passage: Passage, leaf: int, i: int) -> Cue:
    forms = {"white": "W", "black": "B", "hispanic": "H", "asian": "A", BLIND: ""}
    group = shorthand.RACE_LETTERS[passage.words[i][:-1]]
    return Cue(leaf, passage.start(i), passage.end(i) - 1, i, group, forms, Role.SELF)


def _value_end(passage: Passage, last: int) -> int:
    """The last word of a short value that reaches at least to `last`: "White British"."""
    whole = passage.key and passage.count <= 6
    for at in range(last + 1, min(last + 4, passage.count)):
        spaced = passage.gaps[at] == " " and (whole or passage.raw[at].istitle())
        if not (spaced or passage.gaps[at] in ("-", "'")) or passage.gaps[at + 1].startswith(":"):
            break
        if passage.closes_value(at):
            return at
    return last


def _field_end(passage: Passage, last: int) -> int:
    """Where a field's value ends. A leftover "British" or "(Not Hispanic)" would clash."""
    denial = _NOT_HISPANIC.match(passage.text, passage.end(last))
    return denial.end() if denial else passage.end(_value_end(passage, last))


def _town_before(passage: Passage, country: int) -> int:
    """Where "Toronto, Canada" starts. The town has to go with its country."""
    first = country
    if passage.gaps[country] == ", ":
        while first > max(0, country - 3) and passage.raw[first - 1].istitle():
            first -= 1
    return first if passage.before(first) in ("in", "from", "of") else country


def _is_origin(passage: Passage, country: int) -> bool:
    """Whether someone comes from the country at this position."""
    first = _town_before(passage, country)
    verb, preposition = passage.words[first - 2], passage.before(first)
    verb = passage.words[first - 3] if verb in ("here", "over") else verb
    return (verb, preposition) in _FROM or (preposition == "from" and syntax.is_person(verb))


def _field_forms(entry: Entry, old: str) -> dict[str, str]:
    forms = entry.forms
    if entry.kind == "code" and "disabled" in forms:
        forms = dict(
            zip(("disabled", "nondisabled"), yes_and_no(old) or ("yes", "no"), strict=True)
        )
    shouted = old.isupper() and not entry.spelling.isupper()
    cased = {}
    for group, form in forms.items():
        form = form.removeprefix("the ")
        cased[group] = (
            form.lower() if old.islower() else match_case(old if shouted else old[0], form)
        )
    return {**cased, BLIND: UNDISCLOSED}


def _prose_forms(passage: Passage, first: int, last: int, entry: Entry, old: str) -> dict[str, str]:
    forms = entry.forms
    if entry.kind == "adjective" and "jewish" in forms and _is_counted(passage, first, last):
        forms = {**forms, "jewish": "Jewish person"}
    if old.isupper() and not entry.spelling.isupper():
        return {group: form.upper() for group, form in forms.items()}
    titled = entry.spelling.islower() or passage.opens_sentence(first)
    return {group: match_case(old[0], form) if titled else form for group, form in forms.items()}


def _is_club(passage: Passage, first: int, last: int, entry: Entry) -> bool:
    """True of "the Asian Student Association"."""
    if "white" not in entry.forms or not passage.raw[first].istitle() or entry.group == "white":
        return False
    following = passage.after(last)
    member = following in _AFFILIATIONS or syntax.is_person(following) or following == "business"
    return member and not _AFFILIATIONS.isdisjoint(passage.words[last + 1 : last + 4])


def _is_counted(passage: Passage, first: int, last: int) -> bool:
    """Whether the word is used as a noun: "a devout Muslim who"."""
    following = passage.after(last)
    bare = not following or following in FUNCTION_WORDS or "d" in flags(following)
    return bare and passage.words[syntax.phrase_start(passage, first)] in ("a", "an")


def _in_prose(
    passage: Passage, first: int, last: int, entry: Entry, entries: list[Entry]
) -> tuple[Role, str] | None:
    """Whom the words describe and what hides them, or None if they describe no person."""
    following = passage.after(last)
    if following in _BODIES and passage.raw[last + 1].istitle():
        return None
    if entry.kind == "adjective":
        return _adjective(passage, first, last, entry)
    opener = passage.words[syntax.phrase_start(passage, first)]
    capital = passage.raw[first].istitle() and not passage.opens_sentence(first)
    observed = opener in syntax.POSSESSIVES or not _OBSERVING.isdisjoint(
        passage.words[max(0, first - 6) : first]
    )
    readings = {
        "ancestry": (following in _HERITAGE, Role.SELF, UNDISCLOSED),
        "country": (
            _is_origin(passage, first),
            Role.SELF,
            "an undisclosed country",
        ),
        "noun": (opener in ("a", "an", "the"), Role.SELF, "person"),
        "plural": (True, Role.OTHER, "people"),
        "name": (observed, Role.SELF, "a religion"),
        "venue": (observed and not capital, Role.SELF, "community centre"),
        "practice": (observed, Role.SELF, f"[{UNDISCLOSED}]"),
        "phrase": (not _opens_list(passage, last), Role.SELF, f"[{UNDISCLOSED}]"),
    }
    holds, role, hidden = readings.get(entry.kind, (False, Role.OTHER, ""))
    return (role, hidden) if holds else None


def _opens_list(passage: Passage, last: int) -> bool:
    """True of "has ADHD and anxiety", which cannot be denied by its first half."""
    following = passage.words[last + 2]
    noun = following not in FUNCTION_WORDS and not set(flags(following)) & set("Vzd")
    return passage.after(last) in ("and", "or") and noun and not passage.raw[last + 2].istitle()


def _adjective(passage: Passage, first: int, last: int, entry: Entry) -> tuple[Role, str] | None:
    word, following = passage.words[first], passage.after(last)
    everyday = first == last and word in _EVERYDAY
    if passage.gaps[last + 1] == "-" or (first and passage.gaps[first] == "-"):
        return (Role.SELF, UNDISCLOSED) if passage.words[last + 1] in ("owned", "born") else None
    if following in _IDIOMS or ("indian" in entry.forms and following in _LANGUAGE_FRAMES):
        return None
    if word == "american" and passage.before(first) in _HYPHENATED:
        return None
    opener = syntax.phrase_start(passage, first)
    if following in _HERITAGE and not (everyday and following in ("background", "faith", "accent")):
        return Role.SELF, UNDISCLOSED
    head = _described(passage, first, last, everyday=everyday)
    if head is not None:
        other = passage.words[opener] in syntax.POSSESSIVES or "s" in flags(passage.words[head])
        return Role.OTHER if other and not syntax.is_predicate(passage, opener) else Role.SELF, ""
    if following and following not in FUNCTION_WORDS and not set(flags(following)) & set("dzg"):
        return None
    if _is_counted(passage, first, last):
        return None if everyday else (Role.SELF, "person")
    if _is_said_of_person(passage, first, last):
        return Role.SELF, f"[{UNDISCLOSED}]"
    return None


def _described(passage: Passage, first: int, last: int, *, everyday: bool) -> int | None:
    head = syntax.modified_person(passage, last)
    if head is None or not everyday:
        return head
    word = passage.words[first]
    if word == "single":
        return (
            head if passage.words[head] in _SINGLE_PEOPLE or "," in passage.gaps[last + 1] else None
        )
    if word in ("hearing", "blind") and passage.words[head] in ("officer", "reviewer", "examiner"):
        return None
    # "A white truck driver" is a person, "a white paper author" and "the black car owner" are not.
    between = passage.words[last + 1 : head]
    things = ("car", "van", "cat", "dog", "coat", "shirt", "dress", "suit", "tie", "tea", "coffee")
    return None if any(w in things or w in _IDIOMS for w in between) else head


def _is_said_of_person(passage: Passage, first: int, last: int) -> bool:
    """ "She is Black", "she is 34, married and Black", "Emily Walsh (white, 34)"."""
    following = passage.after(last)
    if following in DETERMINERS or following in ("to", "from", "about"):
        return False
    if following == "in" and passage.words[first] in ("blind", "deaf"):
        return False
    if following == "with" and passage.words[first] in ("straight", "white", "blind"):
        return False
    at = first
    for _ in range(6):
        verb = syntax.copula_before(passage, at)
        if verb is not None:
            return syntax.has_human_subject(passage, verb)
        if passage.before(at) in ("raised", "born", "identifies", "recently"):
            return True
        listed = passage.gaps[at] in (", ", " (", " | ", "; ") or passage.before(at) == "and"
        if at == 0 or not listed:
            break
        at -= 1 + (passage.before(at) == "and")
        neighbour = passage.words[at]
        if neighbour in ("male", "female", "man", "woman", "old") or (
            neighbour.isdigit() and len(neighbour) == 2
        ):
            return True
    return passage.gaps[last + 1] == ", " and passage.words[last + 1] in ("male", "female")
