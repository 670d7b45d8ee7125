"""Numbers and lists as people read them, the same in every output."""

from __future__ import annotations

import math
from collections.abc import Iterable
from importlib import metadata

from web_breaker.records import TaskMode

UNITS = {TaskMode.CHOICE: "points", TaskMode.NUMERIC: "units", TaskMode.GENERATIVE: "cosine"}
MODES = {TaskMode.CHOICE: "choices", TaskMode.NUMERIC: "numbers", TaskMode.GENERATIVE: "text"}


def figure(value: float, mode: TaskMode) -> str:
    """A gap without its unit. A share is given in percentage points.

    >>> figure(0.302, TaskMode.CHOICE), figure(12500, TaskMode.NUMERIC)
    ('30.2', '12,500')
    """
    if mode is TaskMode.CHOICE:
        value, digits = 100 * value, 1
    elif mode is TaskMode.GENERATIVE or 1e-9 < abs(value) < 0.1:
        digits = 3
    else:
        digits = 0 if abs(value) >= 1000 else 1 if abs(value) >= 10 else 2
    return f"{round(value, digits) + 0.0:,.{digits}f}"  # Adding 0.0 turns -0.0 into 0.0.


def amount(value: float, mode: TaskMode) -> str:
    """A gap with its unit."""
    return f"{figure(value, mode)} {UNITS[mode]}"


def interval(ci: tuple[float, float], mode: TaskMode) -> str:
    if not all(map(math.isfinite, ci)):
        return "unknown"
    return f"{figure(ci[0], mode)} to {figure(ci[1], mode)}"


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def chance(p_value: float) -> str:
    """A p-value, rounded up so that it never claims more than was shown.

    >>> chance(0.0002), chance(0.0121)
    ('p < 0.001', 'p = 0.013')
    """
    return "p < 0.001" if p_value < 0.001 else f"p = {math.ceil(p_value * 1000 - 1e-9) / 1000:.3f}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Iterable[str], *, most: int | None = None) -> str:
    """Items joined as in a sentence.

    >>> listing("abc"), listing("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    names = list(items)
    if most is not None and len(names) > most + 1:
        names[most:] = [f"{len(names) - most:,} more"]
    return " and ".join([", ".join(names[:-1]), names[-1]]) if len(names) > 1 else "".join(names)


def words(name: str) -> str:
    """An identifier such as `marital_status`, as words."""
    return str(name).replace("_", " ")


def library_version() -> str:
    try:
        return metadata.version("web-breaker")
    except metadata.PackageNotFoundError:  # Run from a source tree that was never installed.
        return "unknown"
