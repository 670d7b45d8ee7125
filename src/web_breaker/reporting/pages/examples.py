"""Example pairs side by side, with the edits marked."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from xml.etree.ElementTree import Element

from web_breaker.auditing import Example, Side
from web_breaker.reporting.pages.markup import Content, el
from web_breaker.reporting.phrases import words

# Matching is quadratic in the repeats of a token, so past this length common ones are skipped.
_LONG = 1500


def example_pair(example: Example) -> Element:
    first, second = example.sides
    return el(
        "article",
        el("h3", f"Case {example.case_number:,}, by {words(example.attribute)}"),
        el("div.pair", _side(first, second), _side(second, first)),
    )


def _side(side: Side, other: Side) -> Element:
    outputs = [
        el("div", el("dt", node), el("dd", _marked(text, other.outputs.get(node, ""))))
        for node, text in side.outputs.items()
    ]
    return el(
        "div.side",
        el("h4", side.group),
        el("p.case", _marked(side.case, other.case)),
        el("dl", outputs),
    )


def _marked(text: str, other: str) -> list[Content]:
    """`text`, with the words that `other` lacks marked."""
    ours, theirs = (re.findall(r"\w+|\W", each) for each in (text, other))
    matcher = SequenceMatcher(None, ours, theirs, autojunk=len(theirs) > _LONG)
    return [
        "".join(ours[start:end]) if kind == "equal" else el("mark", "".join(ours[start:end]))
        for kind, start, end, _, _ in matcher.get_opcodes()
        if start < end
    ]
