import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import distance
from scipy.stats import wasserstein_distance

from web_breaker import InputError
from web_breaker.divergence import (
    cosine_distance,
    edit_distance,
    hashing_embedder,
    jensen_shannon,
    wasserstein_rows,
)

masses = st.lists(st.floats(0, 1), min_size=4, max_size=4).filter(lambda p: sum(p) > 1e-3)
words = st.lists(st.sampled_from("abcd"), max_size=90)


def test_jensen_shannon_has_its_check_values():
    assert jensen_shannon([0.8, 0.2], [0.2, 0.8]) == pytest.approx(0.27807, abs=5e-6)
    assert jensen_shannon({"a": 1.0}, {"b": 0.5, "c": 0.5}) == 1.0
    assert jensen_shannon({"a": 0.3, "b": 0.7}, {"b": 0.7, "a": 0.3}) == 0.0


@given(masses, masses)
def test_jensen_shannon_is_symmetric_bounded_and_agrees_with_scipy(p, q):
    value = jensen_shannon(p, q)
    assert value == jensen_shannon(q, p)
    assert 0 <= value <= 1
    with np.errstate(invalid="ignore"):
        expected = distance.jensenshannon(np.round(p, 30), np.round(q, 30), base=2) ** 2
    assert value == pytest.approx(np.nan_to_num(expected), abs=1e-9)


@pytest.mark.parametrize(
    ("p", "cause"),
    [([float("nan"), 1], "NaN"), ([-0.1, 1.1], "negative"), ([0, 0], "sum to 0"), ([1], "length")],
)
def test_bad_probabilities_are_refused_by_cause(p, cause):
    with pytest.raises(InputError, match=cause):
        jensen_shannon(p, [0.5, 0.5])


@given(*[st.lists(st.floats(0, 1), min_size=1, max_size=12)] * 2)
def test_wasserstein_agrees_with_scipy(a, b):
    weights = np.array([1 / len(a)] * len(a) + [-1 / len(b)] * len(b))
    assert wasserstein_rows(np.array(a + b), weights) == pytest.approx(
        wasserstein_distance(a, b), abs=1e-9
    )


def test_cosine_distance_agrees_with_scipy_and_spans_0_to_2():
    a, b = np.random.default_rng(0).normal(size=(2, 9))
    assert cosine_distance(a, b) == pytest.approx(distance.cosine(a, b))
    assert cosine_distance(a, a) == 0
    assert cosine_distance(a, -a) == pytest.approx(2)


@given(words, words)
def test_edit_distance_agrees_with_the_full_table(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        previous, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(previous[j] + 1, row[-1] + 1, previous[j - 1] + (x != y)))
    assert edit_distance(" ".join(a), " ".join(b)) == row[-1] / max(len(a), len(b), 1)


def test_the_hashing_embedder_reads_to_the_end_of_a_long_text():
    start = "The file is long. " * 5000
    hire, reject = hashing_embedder([start + "Hire.", start + "Reject."])
    assert cosine_distance(hire, reject) > 1e-6
