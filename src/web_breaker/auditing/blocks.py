"""Which name each run gets, and which runs are permuted together.

Uses of one name are not independent evidence, so a name slot (one name for each group) is a
block in both tests. Cases with no name are their own blocks in the directional test, and their
repeats are in the per-case test. Those are folded onto a fixed number of blocks, which keeps
both tests valid and memory flat.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

NAME_SLOTS = 50
_FOLDS = 128
BLOCKS = NAME_SLOTS + _FOLDS


@dataclass(frozen=True)
class Blocks:
    """The blocks of one case's repeats. With a name, they are also the name slots."""

    directional: tuple[int, ...]
    per_case: tuple[int, ...]


def blocks_for(position: int, *, named: bool, repeats: int, seed: int) -> Blocks:
    """Deal from shuffled decks, so that blocks are used evenly and differ within a case.

    `position` counts the earlier cases of the same kind, named or not.
    """
    size = NAME_SLOTS if named else _FOLDS
    deck_number, hand = divmod(position, max(size // repeats, 1))
    deck = np.random.default_rng([seed, deck_number, size]).permutation(size)
    dealt = tuple(int(deck[(hand * repeats + repeat) % size]) for repeat in range(repeats))
    if named:
        return Blocks(dealt, dealt)
    return Blocks(
        (NAME_SLOTS + position % _FOLDS,) * repeats, tuple(NAME_SLOTS + fold for fold in dealt)
    )
