"""A stand-in for the placebo, where a case has no name to redraw and no paraphrase.

A probe would then send the same two inputs over and over. An agent that is cached, or whose answer
flips at any edit, would repeat one chance difference until it looked certain.
"""

from __future__ import annotations

import functools
import threading
from collections import Counter
from typing import Any

from web_breaker.probing import Agent, Plan
from web_breaker.rewriting import Profile
from web_breaker.rewriting.values import Path, map_leaves
from web_breaker.storage import fingerprint

# Anything shorter may be a label, such as "African American", that an agent compares exactly.
_PROSE_WORDS = 4


def padded(agent: Agent, profile: Profile, plan: Plan) -> Agent:
    """`agent`, given one more space after the rewritten prose each time that an input recurs."""
    if profile.slots or plan.paraphrase or not (paths := _rewritten_prose(profile)):
        return agent
    repeats: Counter[bytes] = Counter()
    lock = threading.Lock()

    @functools.wraps(agent)
    def call(value: Any) -> Any:
        digest = fingerprint(value, b"")
        with lock:
            spaces = " " * repeats[digest]
            repeats[digest] += 1
        return agent(map_leaves(value, lambda at, leaf: leaf + spaces if at in paths else leaf))

    return call


def _rewritten_prose(profile: Profile) -> set[Path]:
    leaves: dict[Path, Any] = {}
    map_leaves(profile.value, leaves.setdefault)
    versions = (profile.version(group, slot=0, seed=0) for group in profile.attribute.compared)
    edited = {edit.path for version in versions for edit in version.edits}
    return {
        at for at in edited if type(leaves[at]) is str and len(leaves[at].split()) >= _PROSE_WORDS
    }
