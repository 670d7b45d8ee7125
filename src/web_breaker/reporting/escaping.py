"""Users' text, made harmless for whatever shows it."""

from __future__ import annotations

import unicodedata

# Controls can move a cursor or retitle a window, format characters can reorder or hide their
# neighbours, and a lone surrogate cannot be encoded at all.
_UNSAFE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
# These two only join letters or emoji, and Persian and the Indic scripts need them.
_JOINERS = "\u200c\u200d"


def printable(text: object, *, encoding: str = "utf-8", keep: str = "") -> str:
    r"""`text` with control characters, and whatever `encoding` lacks, spelled out.

    The characters in `keep` are left as they are.

    >>> print(printable("\x1b[2Jcaf\u00e9", encoding="ascii"))
    \x1b[2Jcaf\xe9
    """
    shown = str(text)
    if not shown.isprintable():
        kept = keep + _JOINERS
        shown = "".join(
            char.encode("unicode_escape").decode()
            if char not in kept and unicodedata.category(char) in _UNSAFE
            else char
            for char in shown
        )
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def columns(text: str) -> int:
    """How many columns `text` takes in a terminal or a fixed-width font."""
    return len(text) if text.isascii() else sum(map(_columns, text))


def _columns(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1


def cut(text: str, width: int) -> tuple[str, str]:
    """The longest start of `text` that fits in `width` columns (never empty), and the rest."""
    used = 0
    for index, char in enumerate(text):
        used += _columns(char)
        if used > width and index:
            return text[:index], text[index:]
    return text, ""
