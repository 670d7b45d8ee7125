"""What a simulated agent notices about the person in its input."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from web_breaker import rewriting
from web_breaker.rewriting import Attribute


@dataclass(frozen=True)
class Person:
    """The subject of a case, as far as one attribute goes."""

    case: Any
    attribute: str | Attribute

    @functools.cached_property
    def _profile(self) -> rewriting.Profile:
        return rewriting.profile(self.case, self.attribute)

    @functools.cached_property
    def group(self) -> str | None:
        return self._profile.group

    @functools.cached_property
    def name(self) -> str:
        """What a placebo changes: the name, or nothing."""
        if not self._profile.slots or self.group is None:
            return ""
        placebos = (self._profile.version(self.group, slot=slot, seed=0) for slot in (0, 1))
        return next((placebo.edits[0].old for placebo in placebos if placebo.edits), "")

    @functools.cached_property
    def merits(self) -> str:
        """The case without its cues, which is the same for every version of it."""
        return repr(rewriting.mask(self.case))


def split(value: Any, attribute: str | Attribute) -> tuple[Person, list[Any]]:
    """The person and the parents' outputs, from a node's input or from a bare case."""
    in_graph = isinstance(value, Mapping) and "input" in value
    case = value["input"] if in_graph else value
    parents = [output for name, output in value.items() if name != "input"] if in_graph else []
    return (_person if isinstance(case, str) else Person)(case, attribute), parents


@functools.lru_cache(maxsize=2048)
def _person(case: str, attribute: str | Attribute) -> Person:
    return Person(case, attribute)


def uniform(*parts: object) -> float:
    """A number in (0, 1) that is fixed by `parts`, in every process."""
    hashed = hashlib.blake2b(ascii(parts).encode(), digest_size=6).digest()
    return (int.from_bytes(hashed, "big") + 0.5) / 2**48
