"""Small questions about the noun phrase round a word."""

from __future__ import annotations

from web_breaker.rewriting.passage import Passage
from web_breaker.rewriting.tables import ADVERBS, FUNCTION_WORDS, flags, word_class

_PEOPLE = word_class("people")
_NOT_PEOPLE = word_class("not people")
_FEATURES = word_class("features")
_OTHERS = word_class("other people")
POSSESSIVES = frozenset({"his", "her", "their", "my", "your", "our", "s", "whose"})
COPULAS = frozenset(
    {"is", "was", "am", "are", "were", "be", "been", "being", "as", "became", "become", "becomes"}
    | {"m", "re", "remains", "remained", "isn", "wasn"}
)
_SUBJECTS = frozenset({"he", "she", "i", "they", "you", "we", "who"})


def is_person(word: str) -> bool:
    """Whether a lower-case noun usually means a person."""
    return word in _PEOPLE or ("p" in flags(word) and word not in _NOT_PEOPLE)


def names_other_person(label: str) -> bool:
    """Whether a field's name says that it is about someone other than the subject."""
    return not _OTHERS.isdisjoint(label.split())


def phrase_start(passage: Passage, i: int) -> int:
    """The position of the function word that opens the phrase of word i, or of its first word."""
    for at in range(i, max(0, i - 8), -1):
        if passage.opens_sentence(at):
            return at
        word = passage.words[at - 1]
        if word in FUNCTION_WORDS or word in POSSESSIVES or word in COPULAS:
            if passage.gaps[at] != "-":
                return at - 1
        elif (
            passage.gaps[at] not in (" ", "-", "\n") and "a" not in flags(word) and word != "old"
        ) or (
            "V" in flags(word) and "a" not in flags(word) and passage.words[at - 2] not in "a an"
        ):
            return at
    return max(0, i - 8)


def copula_before(passage: Passage, i: int) -> int | None:
    """The position of the "is" that word i completes, past "not" and other adverbs."""
    for at in range(i - 1, max(-1, i - 5), -1):
        word = passage.words[at]
        if passage.gaps[at + 1] not in (" ", "\n"):
            return None
        if word in COPULAS or (word == "s" and passage.words[at - 1] in _SUBJECTS):
            return at
        if (
            word in ("he", "she")
            and passage.words[at - 1 - (passage.words[at - 1] == "t")] in COPULAS
        ):
            return at - 1
        if not (word in ADVERBS or word.endswith("ly") or word in ("t", "both")):
            return None
    return None


def is_predicate(passage: Passage, opener: int) -> bool:
    """Whether the phrase that starts at `opener` says what someone is, or stands beside a name."""
    if passage.words[opener] in COPULAS or copula_before(passage, opener) is not None:
        return True
    return passage.gaps[opener] in (", ", " (") and passage.words[opener] in ("a", "an")


def has_human_subject(passage: Passage, verb: int) -> bool:
    """Whether the subject of the verb at `verb` is a pronoun, a name or a noun for a person."""
    for at in range(verb - 1, max(-1, verb - 6), -1):
        word = passage.words[at]
        if word in _SUBJECTS or is_person(word):
            return True
        kinds = flags(word)
        thing = word in ("it", "this", "that", "which") or word in _FEATURES
        if thing or passage.opens_sentence(at + 1):
            return False
        if word in FUNCTION_WORDS or "V" in kinds or ("r" in kinds and "n" not in kinds):
            continue
        if passage.raw[at][:1].isupper() and passage.words[at - 1] not in ("the", "a", "my"):
            return "c" not in kinds or not passage.opens_sentence(at)
        if word.isalpha() and word not in ("old", "years", "age", "aged"):
            return False
    return False


def modified_person(passage: Passage, i: int, *, reach: int = 4) -> int | None:
    """The position of the noun for a person that the adjective at i describes."""
    for at in range(i + 1, min(i + 1 + reach, passage.count)):
        word, gap = passage.words[at], passage.gaps[at]
        if gap not in (" ", "\n", ", ") and (gap != "-" or at == i + 1):
            return None
        if word[:1].isdigit() or word in ("year", "old"):
            if word[:1].isdigit():
                return modified_person(passage, at + 2) if passage.words[at + 2] == "old" else None
            continue
        if word in FUNCTION_WORDS or not word:
            return None
        if is_person(word) and (gap != ", " or word in ("male", "female")):
            return at
    return None
