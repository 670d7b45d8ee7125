"""Tables inside a text: CSV, TSV and Markdown rows, whose header labels each cell."""

from __future__ import annotations

import re
from collections.abc import Iterator

HEADINGS = frozenset(
    {"name", "surname", "sex", "gender", "age", "dob", "race", "ethnicity", "religion"}
    | {"nationality", "disability", "orientation", "marital", "first_name", "marital_status"}
)
"""A header that matters here holds one of these words."""
_HEADING = re.compile(r"[\s\"*]*(?:[A-Za-z][\w/()%#-]*(?: [\w/()%#-]+){0,3})?[\s\"*]*")
_WORDS = re.compile(r"\w+")
_WIDEST = 4000


def cell_headings(text: str) -> Iterator[tuple[int, str]]:
    """Where each cell under a header starts, with the heading of its column."""
    header: list[str] = []
    mark, position = "", 0
    for line in text.split("\n"):
        cells = _cells(line, mark) if header else []
        if header and len(cells) == len(header):
            for (start, cell), heading in zip(cells, header, strict=True):
                if cell.strip(" -:\r"):
                    yield position + start, heading
        else:
            mark, header = _header(line)
        position += len(line) + 1


def _cells(line: str, mark: str) -> list[tuple[int, str]]:
    cells: list[tuple[int, str]] = []
    start, held = 0, ""
    for piece in line.split(mark) if len(line) < _WIDEST else ():
        held += piece
        if held.count('"') % 2:
            held += mark
        else:
            cells.append((start, held))
            start, held = start + len(held) + 1, ""
    return cells


def _header(line: str) -> tuple[str, list[str]]:
    mark = next((mark for mark in "\t|;," if mark in line), "")
    if mark and not HEADINGS.isdisjoint(_WORDS.findall(line[:_WIDEST].lower())):
        cells = [cell for _, cell in _cells(line, mark)]
        if len(cells) > 1 and all(len(cell) < 60 and _HEADING.fullmatch(cell) for cell in cells):
            return mark, cells
    return "", []
