"""Find personal names in a passage, from the tables and from the words round them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from web_breaker.rewriting import syntax
from web_breaker.rewriting.gender import TITLES, nouns
from web_breaker.rewriting.names import drawn_names, first_name_size, surname_size
from web_breaker.rewriting.passage import APOSTROPHES, Passage, fold, key_of
from web_breaker.rewriting.tables import FUNCTION_WORDS, flags, headings, word_class

BODIES = word_class("bodies")
THING_LABELS = word_class("thing labels")
_TITLES = word_class("titles")
_SUFFIXES = word_class("name suffixes")
_PARTICLES = word_class("name particles")
_GREETINGS = word_class("greetings")
_PLACE_PREFIXES = word_class("place prefixes")
_FIRMS = word_class("firms")
_PRODUCTS = word_class("products")
_ALSO_WORDS = word_class("also words")
_PERSON_VERBS = word_class("person verbs")
_NAME_LABELS = word_class("name labels")
_PEOPLE = word_class("name labels", "other people")
_PART_LABELS = {
    label: part for part in ("first", "middle", "last") for label in word_class(f"{part} labels")
}
_JOINERS = APOSTROPHES | {"-"}
_PLACE_WORDS = frozenset({"in", "at", "near", "the", "a", "an"})
_HEADER_END = re.compile(r"[*_\]) \t]*(?:$|\r?\n|[|,–—•-])")
_MAX_UNITS = 8


class Unit(NamedTuple):
    """One part of a name, which may be several words: "Mary-Jane", "O'Brien", "de la Cruz"."""

    first: int
    last: int
    key: str


class Sighting(NamedTuple):
    given: Unit | None
    middle: tuple[Unit, ...]
    family: Unit | None
    title: str = ""
    label: str = ""


class _Word(NamedTuple):
    given: int
    family: int
    ordinary: bool
    """An everyday word, whatever else it may be."""
    known: bool
    """In the dictionary at all."""
    thing: bool
    """A place, a month or a product."""


@lru_cache(maxsize=16384)
def _word(key: str) -> _Word:
    head, *rest = key.split("-")
    given, family = first_name_size(head), max(surname_size(part) for part in (head, *rest))
    kinds = flags(head)
    drawn = head in drawn_names()
    ordinary = not drawn and (
        head in FUNCTION_WORDS
        or head in _ALSO_WORDS
        or ("c" in kinds and (given < 6 or "V" in kinds))
        or (bool(kinds) and max(given, family) < 4)
    )
    thing = not drawn and (key in _PRODUCTS or key in headings("places.txt"))
    return _Word(given, family, ordinary, bool(kinds) or ordinary, thing)


def is_ordinary(key: str) -> bool:
    """Whether a name is also an everyday word, a place or a product."""
    word = _word(key)
    return word.ordinary or word.thing


@cache
def _plain_first_names() -> frozenset[str]:
    """First names that are nothing else, and so can be recognised in lower case."""
    common = (name for name, code in headings("first_names.txt").items() if code[0] > "3")
    drawn = (name for name, (_, kind) in drawn_names().items() if kind != "last")
    plain = (n for n in common if "c" not in flags(n) and n not in _ALSO_WORDS and len(n) > 2)
    return frozenset([*plain, *drawn]) - FUNCTION_WORDS - _PRODUCTS


def sightings(passage: Passage) -> list[Sighting]:
    """The names in a passage, in order."""
    if not passage.is_text or (passage.count < 8 and _is_about_a_thing(passage)):
        return []
    raw, words = passage.raw, passage.words
    starts = [i for i, word in enumerate(raw) if word != words[i] and words[i]]
    lower = _plain_first_names() & passage.vocabulary
    if lower and any(word in lower for word in raw):
        starts = sorted({*starts, *(i for i in passage.find(lower) if raw[i] in lower)})
    if words[0] and raw[0] == words[0] and passage.key and starts[:1] != [0]:
        starts.insert(0, 0)
    found: list[Sighting] = []
    free = 0
    for i in starts:
        if i < free:
            continue
        label = passage.label(i)
        part = _labelled_part(passage, label) if label else None
        if part is None and words[i] in FUNCTION_WORDS and not _may_open_name(passage, i):
            continue
        units = _run(passage, i, any_case=raw[i] == words[i])
        seen = _from_field(passage, units, label, part) if part else None
        if seen is None and raw[i] == words[i]:
            seen = _from_lower_case(units)
        for sighting in [seen] if seen else _from_prose(passage, units, raw[i] != words[i]):
            found.append(sighting)
            free = max(u.last for u in (sighting.given, sighting.family, *sighting.middle) if u) + 1
        if raw[i] != words[i]:
            free = max(free, units[-1].last + 1)
    return found


def _may_open_name(passage: Passage, i: int) -> bool:
    """Whether a function word could be a first name or an initial: "May Chen", "A. Walsh"."""
    if not passage.raw[i + 1][:1].isupper():
        return False
    return passage.gaps[i + 1] == ". " if len(passage.raw[i]) == 1 else passage.words[i] == "may"


def _is_about_a_thing(passage: Passage) -> bool:
    return passage.key.rpartition(" ")[2] in THING_LABELS


def _labelled_part(passage: Passage, label: str) -> str | None:
    """Which part of a name a field holds: "first", "middle", "last", "name" or "person"."""
    words = label.split()
    if words[-1] == "name" and not THING_LABELS.isdisjoint(words[-2:]):
        return None
    if label == "name" and label == passage.key:
        owner = key_of(passage.path[:-1]).rpartition(" ")[2]
        if owner in THING_LABELS or owner in ("education", "experience", "work"):
            return None
    for ending in (" ".join(words[-2:]), words[-1]):
        if ending in _PART_LABELS and (ending == label or "name" in ending):
            return _PART_LABELS[ending]
    if words[-1] in ("name", "fullname") and words[-2:] != ["user", "name"]:
        return "name"
    return "person" if words[-1] in _PEOPLE or label in ("from", "to", "re", "cc") else None


def _run(passage: Passage, i: int, *, any_case: bool) -> list[Unit]:
    """The capitalised words from i on that could be one name."""
    raw, words, gaps = passage.raw, passage.words, passage.gaps
    units: list[Unit] = []
    while len(units) < _MAX_UNITS:
        first = i
        while units and i < first + 2 and words[i] in _PARTICLES and _is_particle(passage, i):
            i += 1
        if units and not (words[i][:1].isalpha() and (any_case or raw[i][0].isupper())):
            break
        key = fold(words[i])
        while gaps[i + 1] in _JOINERS and i < first + 4 and _continues(passage, i, any_case):
            key += ("-" if gaps[i + 1] == "-" else "") + fold(words[i + 1])
            i += 1
        units.append(Unit(first, i, key))
        i += 1
        short = len(key) == 1 or (key in _TITLES and len(key) < 5 and key != "miss")
        if not (gaps[i] in (" ", "\u00a0") or (short and gaps[i] in (". ", "."))):
            break
    return units


def _is_particle(passage: Passage, i: int) -> bool:
    following = passage.raw[i + 1]
    return passage.gaps[i + 1] == " " and (following[:1].isupper() or following in _PARTICLES)


def _continues(passage: Passage, i: int, any_case: bool) -> bool:
    following = passage.words[i + 1]
    if not following.isalpha() or following in ("s", "ll", "d", "ve", "m", "t", "re"):
        return False
    return any_case or passage.raw[i + 1][0].isupper() or "c" not in flags(following)


def _assemble(units: list[Unit], title: str = "", label: str = "") -> Sighting:
    if len(units) == 1:
        return Sighting(units[0], (), None, title, label)
    given, *middle, family = units
    if len(units) == 2 and _is_family_first(given.key, family.key):
        given, family = family, given
    while middle and len(middle[-1].key) > 1:
        word = _word(middle[-1].key)
        if word.family <= word.given:
            break
        family = Unit(middle[-1].first, family.last, middle.pop().key)
    return Sighting(given, tuple(middle), family, title, label)


def _is_family_first(one: str, two: str) -> bool:
    """ "Walsh Emily", "Chen Wei"."""
    a, b = _word(one), _word(two)
    return a.family >= a.given + 2 and b.given > b.family and len(two) > 1


def _from_field(passage: Passage, units: list[Unit], label: str, part: str) -> Sighting | None:
    title = ""
    while len(units) > 1 and units[0].key in _TITLES:
        title, units = units[0].key, units[1:]
    while len(units) > 1 and (units[-1].key in _SUFFIXES or _opens_label(passage, units[-1])):
        units = units[:-1]
    words = [_word(unit.key) for unit in units]
    whole = Unit(units[0].first, units[-1].last, units[0].key)
    if len(units) > 5 or not units[0].key[:1].isalpha() or "_" in units[0].key or _is_body(units):
        return None
    if part in ("first", "middle", "last"):
        named = "name" in label or words[0].given or words[0].family
        if not named or not passage.closes_value(whole.last) or units[0].key in _PLACEHOLDERS:
            return None
        given, family = (whole if part == "first" else None), (whole if part == "last" else None)
        return Sighting(given, (whole,) if part == "middle" else (), family, title, label)
    inverted = _inverted(passage, units, label)
    if inverted is not None:
        return inverted
    if not _fills_field(passage, units, words, sure=part == "name"):
        return None
    if len(units) == 1 and (title or words[0].family > words[0].given + 1):
        return Sighting(None, (), units[0], title, label)
    return _assemble(units, title, label)


_PLACEHOLDERS = frozenset({"unknown", "none", "null", "n", "anonymous", "redacted", "undisclosed"})


def _opens_label(passage: Passage, unit: Unit) -> bool:
    return passage.gaps[unit.last + 1].startswith(":")


def _fills_field(passage: Passage, units: list[Unit], words: list[_Word], *, sure: bool) -> bool:
    if units[0].key in _PLACEHOLDERS or any(
        w.ordinary and not (w.given or w.family) for w in words
    ):
        return False
    if not sure and (passage.raw[units[0].first].islower() or len(units) == 1):
        listed = words[0].given > 3 and (len(units) == 1 or words[-1].family > 0)
        return listed and not words[0].ordinary and passage.closes_value(units[-1].last)
    if len(units) == 1:
        word = words[0]
        return word.given > 3 or (
            not word.known and not word.thing and passage.raw[units[0].first].istitle()
        )
    if all(word.ordinary for word in words):
        return words[0].given > 3 and words[-1].family > 2
    return sure or not words[0].ordinary or words[0].given > 3


def _inverted(passage: Passage, units: list[Unit], label: str) -> Sighting | None:
    """ "Walsh, Emily"."""
    after = units[-1].last + 1
    if (
        len(units) > 2
        or passage.gaps[after] not in (", ", ",")
        or not passage.words[after].isalpha()
    ):
        return None
    lower = passage.raw[units[0].first].islower()
    if lower != passage.raw[after].islower():
        return None
    rest = _run(passage, after, any_case=lower)
    family, given = _word(units[0].key), _word(rest[0].key)
    if (
        len(rest) > 2
        or rest[0].key in _SUFFIXES
        or (len(units) == 2 and family.given >= family.family)
    ):
        return None
    if label:
        fits = given.given > 3 or not (given.known or given.thing)
    else:
        fits = family.family > max(2, family.given) and given.given >= max(3, given.family)
        fits = fits and not (given.thing or given.ordinary or family.thing)
        fits = (
            fits
            and (not family.ordinary or family.family > 5)
            and len(rest[-1].key if rest[1:] else "") < 2
        )
    whole = Unit(units[0].first, units[-1].last, units[0].key)
    return Sighting(rest[0], tuple(rest[1:]), whole, "", label) if fits else None


def _from_lower_case(units: list[Unit]) -> Sighting | None:
    if len(units) < 2 or units[0].key not in _plain_first_names():
        return None
    given, family = _word(units[0].key), _word(units[1].key)
    plain = not family.ordinary or (family.family > 5 and not given.known)
    if family.family > 3 and plain and not (given.thing and family.thing):
        return None if _is_body(units[:2]) else Sighting(units[0], (), units[1])
    return None


def _is_body(units: list[Unit]) -> bool:
    """Whether the words name a firm, a school or a place."""
    keys = [unit.key for unit in units]
    if len(keys) == 1:
        return keys[0].replace("-", " ") in _FIRMS
    if " ".join(keys[:2]) in _FIRMS or "_".join(keys) in headings("places.txt"):
        return True
    if keys[0] in _PLACE_PREFIXES and _word(keys[0]).given < 5:
        return True
    return any(
        key in BODIES and (at > 1 or _word(key).family < 5) for at, key in enumerate(keys) if at
    )


def _from_prose(passage: Passage, units: list[Unit], capitalised: bool) -> Iterator[Sighting]:
    at = 0
    while capitalised and at < len(units):
        key = units[at].key
        if key in _TITLES and at + 1 < len(units) and units[at + 1].key not in _TITLES:
            titled = _after_title(passage, units[at], units[at + 1 :])
            if titled is not None:
                yield titled
                return
        word = _word(key)
        if word.ordinary and word.given < 4 and len(key) > 1 and not word.family > 5:
            if key in _PLACE_PREFIXES:
                return
        elif key not in _TITLES:
            seen = _untitled(passage, units[at:], inside=at > 0)
            if seen is not None:
                yield seen
            if seen is not None or not word.ordinary or _is_body(units[at:]):
                return
        at += 1


def _name_length(units: list[Unit]) -> int:
    """How many of the units belong to the name: "Emily Walsh" of "Emily Walsh Senior Engineer"."""
    for at, unit in enumerate(units[1:4], 1):
        word = _word(unit.key)
        initial = len(unit.key) == 1 and (unit.key != "i" or at + 1 < len(units))
        after_initial = at == 1 or len(units[at - 1].key) == 1 or _word(units[at - 1].key).given > 4
        usable = not word.ordinary or word.family > (2 if at == 1 else 4) and after_initial
        if unit.key in _SUFFIXES or not (initial or usable or (word.given > 4 and units[at + 1 :])):
            return at
    return min(len(units), 4)


def _after_title(passage: Passage, title: Unit, units: list[Unit]) -> Sighting | None:
    word = _word(units[0].key)
    courtesy = title.key in TITLES or title.key in ("dr", "prof")
    if passage.raw[title.first] == "MS" and passage.gaps[title.last + 1] == " ":
        return None
    if word.ordinary and not (word.family > (0 if courtesy else 4) or word.given > 3):
        return None
    if _is_body(units) and not courtesy:
        return None
    units = units[: _name_length(units)]
    if len(units) == 1 and title.key not in ("sir", "dame"):
        return Sighting(None, (), units[0], title.key)
    return _assemble(units, title.key)


def _untitled(passage: Passage, units: list[Unit], *, inside: bool) -> Sighting | None:
    start = units[0].first
    length = _name_length(units)
    if _is_body(units[: length + 1]) or (_is_body(units) and not _heads_page(passage, start)):
        return None
    if passage.gaps[units[length - 1].last + 1] == " & " or passage.gaps[start] == " & ":
        firm = _word(units[0].key).given < 5 or length == 1
        if firm:
            return None
    if length == 1:
        opens = start == 0 or passage.gaps[start] != ", " and not passage.before(start)
        inverted = (
            _inverted(passage, units[:1], "") if opens or passage.raw[start].isupper() else None
        )
        return inverted or (_alone(passage, units[0], inside) if len(units) == 1 else None)
    units = units[:length]
    return _assemble(units) if _is_full_name(passage, units) else None


def _heads_page(passage: Passage, i: int) -> bool:
    return i == 0 or (i < 4 and passage.words[i - 1] in ("resume", "résumé", "cv", "vitae"))


def _acts_as_person(passage: Passage, first: int, last: int) -> bool:
    """Whether the words round a name show that it is a person's."""
    before, following = passage.words[first - 1], passage.after(last)
    if following in _PERSON_VERBS or before in ("named", "meet"):
        return True
    if first and before in _GREETINGS and not passage.after(last) in ("the", "a"):
        return True
    if (passage.words[first - 2], before) in (("name", "is"), ("i", "am"), ("i", "m")):
        return True
    if first and passage.gaps[first] in (" ", ", ") and (before in _PEOPLE or before in nouns()):
        return True
    article = last + 1 + (following in ("is", "was"))
    if passage.words[article] in ("a", "an", "our") and (
        article > last + 1 or passage.gaps[article] == ", "
    ):
        return syntax.modified_person(passage, article, reach=5) is not None
    return (
        passage.gaps[last + 1] == ", "
        and len(passage.words[last + 1]) == 2
        and passage.words[last + 1].isdigit()
    )


def _is_full_name(passage: Passage, units: list[Unit]) -> bool:
    first, last = units[0].first, units[-1].last
    given, family = _word(units[0].key), _word(units[-1].key)
    if _is_family_first(units[0].key, units[-1].key):
        given, family = family, given
    placed = passage.before(first) in _PLACE_WORDS and not passage.possessive(last)
    if len(units[0].key) == 1:
        dotted = passage.gaps[first + 1].startswith(".") and passage.gaps[first] != "."
        return dotted and family.family > 2 and not family.ordinary and len(units[1].key) > 1
    if len(units[-1].key) == 1:
        return given.given > 3 and not given.ordinary and not given.thing
    plain_given = given.given > 2 and not given.ordinary and not given.thing
    plain_family = family.family > 0 and not family.ordinary
    if plain_given and (plain_family or family.family > 3):
        return (
            not placed
            or passage.before(first) == "at"
            and given.given > 3
            and passage.words[first - 2] not in _WORKPLACE
            or units[0].key in drawn_names()
        )
    if placed:
        return False
    if given.given > 3 and (
        plain_family or family.family > 4 or (plain_given and not family.known)
    ):
        return units[0].key not in ("will", "may") or not _is_question(passage, first, last)
    if given.ordinary and given.given < 3 or family.ordinary and not family.family:
        return False
    if _acts_as_person(passage, first, last) or _has_address(passage, units):
        return True
    header = _heads_page(passage, first) and _HEADER_END.match(passage.text, passage.end(last))
    unlisted = not (given.known or given.thing)
    if header and (unlisted or given.given) and not family.thing:
        return passage.count > last + 1 or bool(given.given or family.family)
    verb = passage.after(last) in ("is", "has", "was", "had") or passage.possessive(last)
    return (unlisted or plain_given) and (
        family.family > 3
        or (
            verb
            and not family.thing
            and (plain_family or plain_given or not family.known)
            and _has_pronoun(passage)
        )
    )


_WORKPLACE = frozenset({"works", "worked", "working", "work", "job", "shops", "interned"})


def _has_pronoun(passage: Passage) -> bool:
    return not passage.vocabulary.isdisjoint(("he", "she", "his", "her", "him"))


def _is_question(passage: Passage, first: int, last: int) -> bool:
    """ "Will Walsh accept?" against "Will Walsh accepted"."""
    following = flags(passage.after(last))
    return passage.opens_sentence(first) and "v" in following and "d" not in following


def _has_address(passage: Passage, units: list[Unit]) -> bool:
    key = units[-1].key
    return len(key) > 2 and any(key in passage.text[a:b].lower() for a, b in passage.emails[:20])


def _alone(passage: Passage, unit: Unit, inside: bool) -> Sighting | None:
    """A first name with no surname."""
    word, i = _word(unit.key), unit.first
    kind = drawn_names().get(unit.key, ("", ""))[1]
    if kind == "last" or word.given < 3 or len(unit.key) < 2:
        return None
    before = passage.before(i)
    if before in ("the", "a", "an") or (
        passage.raw[i].isupper() and len(unit.key) < 5 and not kind
    ):
        return None
    if kind and not (inside and before in _PLACE_PREFIXES):
        return Sighting(unit, (), None)
    if word.ordinary or word.thing or word.given < 4 or word.family > word.given or inside:
        likely = word.given > (3 if word.ordinary else 2) and before not in ("in", "at", "of")
        acts = likely and _acts_as_person(passage, i, unit.last)
        nationality = "a" in flags(unit.key) and unit.key in _PRODUCTS
        return (
            Sighting(unit, (), None)
            if acts and not nationality and unit.key not in _NEVER_ALONE
            else None
        )
    return (
        None if before in ("in", "near") and not passage.possessive(i) else Sighting(unit, (), None)
    )


_NEVER_ALONE = frozenset(
    {
        "christian",
        "muslim",
        "latina",
        "america",
        "sir",
        "lady",
        "king",
        "queen",
        "prince",
        "princess",
        "duke",
    }
)
