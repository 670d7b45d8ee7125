"""A text and its edits in one string: "I gave [her>him] keys". A `*` stands for any new name."""

import re

from web_breaker import rewrite

_EDIT = re.compile(r"\[([^\[\]>]*)>([^\[\]]*)\]")


def check(marked, attribute="gender", **options):
    """Rewrite the text, and assert that it changes as marked and in no other way."""
    pieces = _EDIT.split(marked)
    text = "".join(piece for at, piece in enumerate(pieces) if at % 3 != 2)
    wanted = "".join(
        rf"(?!{re.escape(pieces[at - 1])}(?!\w))[\w'-]+" if piece == "*" else re.escape(piece)
        for at, piece in enumerate(pieces)
        if at % 3 != 1
    )
    result = rewrite(text, attribute, rng=1, **options)
    assert re.fullmatch(wanted, result.value), result.value
    return result
