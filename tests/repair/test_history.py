from concurrent.futures import ThreadPoolExecutor

import pytest
from scipy import stats

from web_breaker.records import BiasScore, InputError
from web_breaker.repair import ErrorHistory
from web_breaker.topology import dependency_weights


def test_the_estimate_is_the_beta_posterior_mean_and_unknown_counts_as_nothing():
    history = ErrorHistory(wrong=2, right=5)
    for verdict in [False] * 3 + [True] * 10 + [None] * 4:
        history.record("a", verdict)
    assert history.error_rate("a") == pytest.approx(stats.beta(2 + 3, 5 + 10).mean())


def test_a_finding_of_bias_cannot_be_recorded():
    score = BiasScore(raw_divergence=1, null_mean=0, null_std=0, p_value=0.01, task_mode="choice")
    for finding in (score, score.verdict, 0.3, 1):
        with pytest.raises(InputError, match="Verifier"):
            ErrorHistory().record("a", finding)


def test_the_prior_is_a_snapshot_that_weights_accept():
    history = ErrorHistory()
    history.record("b", False)
    prior = history.prior("abc")
    history.record("c", False)
    weights = dependency_weights({"a": ["b", "c"], "b": [], "c": []}, prior=prior)
    assert weights["b"] / weights["c"] == pytest.approx(4 / 3)


def test_threads_lose_no_verdict():
    history = ErrorHistory()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(history.record, ["a"] * 2000, [True, False] * 1000))
    assert history.counts("a") == (1000, 2000)
