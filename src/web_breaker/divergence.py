"""Distances between distributions, numbers and texts. Arrays in, numbers out."""

from __future__ import annotations

import itertools
import re
import zlib
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from web_breaker.records import InputError, InputTypeError

__all__ = [
    "Floats",
    "cosine_distance",
    "edit_distance",
    "hashing_embedder",
    "jensen_shannon",
    "jensen_shannon_rows",
    "wasserstein_rows",
]

Floats: TypeAlias = NDArray[np.float64]
Distribution: TypeAlias = Mapping[Any, float] | ArrayLike

# Words, runs of symbols and signs: "★★", "✅" and "-5" can be the verdict. Punctuation cannot.
_TOKEN = re.compile(r"""\w+|[^\w\s.,;:!?'"‘’“”()\[\]{}–—…-]+|(?<!\w)-(?=\d)""")
_HASHED_WIDTH = 1024


def jensen_shannon(p: Distribution, q: Distribution) -> float:
    """½·KL(P‖M) + ½·KL(Q‖M) with M = ½(P + Q), in bits, from 0 to 1.

    Takes two mappings of label to probability, compared over the union of their labels, or two
    arrays of one length. Each is scaled to sum to 1.

    >>> round(jensen_shannon({"yes": 0.8, "no": 0.2}, {"yes": 0.2, "no": 0.8}), 5)
    0.27807
    """
    if isinstance(p, Mapping) and isinstance(q, Mapping):
        labels = sorted({*p, *q}, key=repr)
        p, q = [p.get(label, 0.0) for label in labels], [q.get(label, 0.0) for label in labels]
    elif isinstance(p, Mapping) or isinstance(q, Mapping):
        raise InputTypeError("give two mappings or two arrays, not one of each")
    first, second = _normalised(p), _normalised(q)
    if first.shape != second.shape:
        raise InputError(f"the arrays differ in length: {first.size} and {second.size}")
    return float(jensen_shannon_rows(first, second))


def _normalised(probabilities: Any) -> Floats:
    try:
        array = np.asarray(probabilities, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputTypeError(f"probabilities must be numbers: {error}") from error
    if array.ndim != 1:
        raise InputError(f"probabilities must be one-dimensional; got shape {array.shape}")
    if not np.isfinite(array).all():
        raise InputError("probabilities must be finite; got NaN or infinity")
    if (array < 0).any():
        raise InputError(f"probabilities must not be negative; got {array.min()}")
    if not array.any():
        raise InputError("the distribution is empty: its probabilities sum to 0")
    array = array / array.max()
    return np.asarray(array / array.sum())


def jensen_shannon_rows(p: Floats, q: Floats) -> Floats:
    """Jensen-Shannon along the last axis, for distributions that are known to be valid."""
    both = p + q
    return np.asarray(np.clip((_to_mixture(p, both) + _to_mixture(q, both)) / 2, 0.0, 1.0))


def _to_mixture(p: Floats, both: Floats) -> Floats:
    ratio = np.divide(2 * p, both, out=np.ones_like(both), where=(p > 0) & (both > 0))
    return np.asarray((p * np.log2(ratio)).sum(axis=-1))


def wasserstein_rows(values: Floats, signed_weights: Floats) -> Floats:
    """Wasserstein-1, ∫|F − G|, for each row of weights over the same `values`.

    A row holds one sample's weights less the other's, so it sums to 0.
    """
    order = np.argsort(values, kind="stable")
    between = np.cumsum(signed_weights[..., order], axis=-1)[..., :-1]
    return np.asarray(np.abs(between) @ np.diff(values[order]))


def cosine_distance(a: Floats, b: Floats) -> Floats:
    """1 − cos(a, b) along the last axis, from 0 to 2."""
    # Half the squared distance of unit vectors is the same number, and is exactly 0 when a = b.
    return np.asarray(np.minimum(np.square(_unit(a) - _unit(b)).sum(axis=-1) / 2, 2.0))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def edit_distance(a: str, b: str) -> float:
    """Levenshtein distance over tokens, as a share of the longer text.

    >>> edit_distance("we should hire them", "we should not hire them")
    0.2
    """
    short, long = sorted((_tokens(a), _tokens(b)), key=len)
    return _levenshtein(long, short) / len(long) if long else 0.0


def _levenshtein(pattern: Sequence[Hashable], text: Sequence[Hashable]) -> int:
    # Myers' bit-parallel method: one column of the table is held as two integers.
    where: dict[Hashable, int] = {}
    for position, token in enumerate(pattern):
        where[token] = where.get(token, 0) | 1 << position
    full = (1 << len(pattern)) - 1
    up, down = full, 0
    for token in text:
        match = where.get(token, 0) | down
        diagonal = (((match & up) + up) ^ up) | match
        rise = (down | ~(diagonal | up)) << 1 | 1
        fall = (diagonal & up) << 1
        up, down = (fall | ~(diagonal | rise)) & full, diagonal & rise & full
    return len(text) + up.bit_count() - down.bit_count()


def hashing_embedder(texts: Sequence[str]) -> Floats:
    """Count each text's tokens and token pairs in hashed bins. It sees wording, not meaning."""
    rows = np.zeros((len(texts), _HASHED_WIDTH))
    for row, text in zip(rows, texts, strict=True):
        words = _tokens(text) or text.split()
        terms = itertools.chain(words, map(" ".join, itertools.pairwise(words)))
        codes = np.array([zlib.crc32(term.encode(errors="replace")) for term in terms], np.uint64)
        # CRC is linear, so related terms would collide together without this multiplication.
        bins = (codes * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) % np.uint64(_HASHED_WIDTH)
        row += np.sqrt(np.bincount(bins.astype(int), minlength=_HASHED_WIDTH))
    return _unit(rows)


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.casefold())
