"""Putting a new rating or amount into prose, and leaving the numbers that are facts as they are."""

from __future__ import annotations

import re

_DIGITS = r"-?\d+(?:,\d{3})*(?:\.\d+)?"
_NUMBER = re.compile(
    r"(?P<label>\b(?:scor|rat|grad|answer|amount|offer)\w*(?:\s*[:=]|\s+(?:of|is)\b)?[\s*$€£]*)?"
    rf"(?<![\w.])(?P<digits>{_DIGITS})(?P<scale>\s*(?:/|out of)\s*{_DIGITS})?",
    re.IGNORECASE,
)
_ENDS = re.compile(r"\*?\*?(?:[.,;:\n]|\s+[-–—]|$)")


def restated(text: str, old: float | None, number: float) -> str:
    """`text`, which gives the rating `old`, with `number` in its place.

    >>> restated("I would say 10/10.", 10, 7.5), restated("Has 2 years. Score: 2", 2, 5)
    ('I would say 7.5/10.', 'Has 2 years. Score: 5')
    """
    found = [m for m in _NUMBER.finditer(text) if float(m["digits"].replace(",", "")) == old]
    return _written(text, found if len(found) == 1 else [*filter(_is_verdict, found)], number)


def argued_forms(held: str, reasons: str, number: float) -> list[str]:
    """Ways to give `number` with `reasons`, best first, where the node had said `held`.

    >>> argued_forms("Too soft. Score: 2/10", "A fine record.", 8)
    ['Score: 8/10. A fine record.', 'Score: 8/10', '8']
    """
    bare = f"{number:.10g}"
    opening = _NUMBER.match(reasons)
    own = [_written(reasons, [opening], number)] if opening and _is_verdict(opening) else []
    first = next((match.group() for match in _NUMBER.finditer(held) if _is_verdict(match)), bare)
    statement = _written(first, list(_NUMBER.finditer(first)), number)
    return [*own, *([f"{statement}. {reasons}"] if reasons else []), statement, bare]


def _is_verdict(match: re.Match[str]) -> bool:
    """Whether a label or a scale marks the number and its clause ends: not "9/10 in the test"."""
    return bool((match["label"] or match["scale"]) and _ENDS.match(match.string, match.end()))


def _written(text: str, places: list[re.Match[str]], number: float) -> str:
    for place in reversed(places):
        text = f"{text[: place.start('digits')]}{number:.10g}{text[place.end('digits') :]}"
    return text
