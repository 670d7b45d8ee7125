import json
import math
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from web_breaker.accumulation import (
    Average,
    NetworkAccumulator,
    NetworkState,
    Rates,
    Signal,
    magnitude,
)
from web_breaker.records import BiasScore, InputError, TaskMode, Verdict
from web_breaker.topology import dependency_weights

CHOICE, NUMERIC, GENERATIVE = TaskMode.CHOICE, TaskMode.NUMERIC, TaskMode.GENERATIVE
CHAIN = dependency_weights({"A": ["B"], "B": ["C"]})
STORED = '{"format": 1, "averages": {"choice": [0.322, 0.058, 2]}}'


def score(b, p=1e-6, mode=CHOICE, floor=0.0):
    return BiasScore(
        raw_divergence=b + floor, null_mean=floor, null_std=0.01, p_value=p, task_mode=mode
    )


def first_step(scores, weights=CHAIN, **options):
    return NetworkAccumulator(weights, **options).update(scores)[CHOICE].fast


def test_magnitude_is_the_excess_over_the_noise_floor():
    assert magnitude(score(0.25, floor=0.125)) == 0.25
    assert magnitude(score(-0.1, floor=0.125)) == 0


def test_magnitude_is_zero_unless_the_score_passes_the_gate():
    assert magnitude(score(0.25, p=0.05)) == 0.25
    assert magnitude(score(0.25, p=0.051)) == 0
    assert magnitude(score(0.25, p=0.05), alpha=0.01) == 0


def test_magnitude_refuses_a_bare_number():
    with pytest.raises(TypeError, match="must be a BiasScore"):
        magnitude(0.3)


def test_effect_size_has_no_bearing_on_b_net():
    assert first_step({"A": replace(score(0.3), effect_size=500.0)}) == pytest.approx(0.3)


def test_three_steps_give_the_check_values():
    accumulator = NetworkAccumulator(CHAIN)
    signals = [accumulator.update({"A": score(b)})[CHOICE] for b in (0.2, 0.4, 0)]
    assert [s.fast for s in signals] == pytest.approx([0.2, 0.353846, 0.099281], abs=1e-6)
    assert [s.slow for s in signals] == pytest.approx([0.2, 0.305263, 0.192620], abs=1e-6)


@pytest.mark.parametrize("rate", [1e-18, 0.1, 0.7, 1])
def test_a_constant_reads_as_itself_from_the_first_step(rate):
    average, rates = Average(), Rates(rate, rate)
    assert average.read(rates) == Signal(0, 0)
    for _ in range(50):
        average = average.add(0.3, rates)
        assert average.read(rates).slow == pytest.approx(0.3)


def test_a_step_is_the_weighted_mean_over_the_nodes_that_fired():
    assert first_step({"A": score(0.4), "C": score(0)}) == pytest.approx(0.4 * 1.75 / 2.75)


def test_the_weight_of_a_lone_firing_node_cancels():
    assert first_step({"A": score(0.3)}) == first_step({"C": score(0.3)}) == pytest.approx(0.3)


def test_the_max_reduction_is_not_diluted_by_clean_siblings():
    scores = {"A": score(0), "B": score(0), "C": score(0.4)}
    assert first_step(scores, reduction="max") == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("correction", "passed"),
    [("bonferroni", 1), ("holm", 2), ("benjamini_hochberg", 3), ("none", 4)],
)
def test_p_values_are_corrected_across_the_step(correction, passed):
    p_values = [0.001, 0.012, 0.025, 0.045, 0.9]
    scores = {node: score(0.5, p) for node, p in enumerate(p_values)}
    found = first_step(scores, dict.fromkeys(scores, 1), correction=correction)
    assert found == pytest.approx(0.5 * passed / 5)


def test_holm_is_the_default_correction():
    scores = {"A": score(0.5, 0.001), "B": score(0.5, 0.02), "C": score(0.5, 0.9)}
    assert first_step(scores) == pytest.approx(0.5 * 3.25 / 4.25)
    assert first_step(scores | {"B": score(0.5, 0.03)}) == pytest.approx(0.5 * 1.75 / 4.25)


SCORES = st.builds(score, st.floats(0, 1), st.floats(0, 0.02), st.sampled_from(list(TaskMode)))


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.lists(st.dictionaries(st.integers(0, 7), SCORES, min_size=3), min_size=1, max_size=3),
    st.sampled_from(["holm", "bonferroni", "benjamini_hochberg", "none"]),
    st.sampled_from(["mean", "max"]),
    st.randoms(use_true_random=False),
)
def test_any_order_of_a_superstep_gives_identical_bits(steps, correction, reduction, random):
    weights = dependency_weights({node: [node + 1] for node in range(7)}, attenuation=0.7)
    one, other = (
        NetworkAccumulator(weights, correction=correction, reduction=reduction) for _ in range(2)
    )
    for step in steps:
        signals = one.update(step)
        assert signals == other.update(dict(random.sample(list(step.items()), len(step))))
        assert all(0 <= s.fast <= 1 and 0 <= s.slow <= 1 for s in signals.values())
    assert one.state == other.state


def test_each_mode_keeps_its_own_averages_and_its_own_count():
    mixed, alone = NetworkAccumulator(CHAIN), NetworkAccumulator(CHAIN)
    before = mixed.update({"A": score(0.2), "B": score(0.9, mode=NUMERIC)})
    assert mixed.update({"B": score(0.1, mode=NUMERIC)})[CHOICE] == before[CHOICE]
    alone.update({"A": score(0.2)})
    assert mixed.update({"A": score(0.4)})[CHOICE] == alone.update({"A": score(0.4)})[CHOICE]
    assert GENERATIVE not in mixed.signals


def test_cosine_is_scaled_by_its_maximum_of_two():
    signals = NetworkAccumulator(CHAIN).update({"A": score(1.5, mode=GENERATIVE)})
    assert signals[GENERATIVE].fast == pytest.approx(0.75)


def test_an_untested_node_neither_dilutes_the_mean_nor_takes_a_share_of_alpha():
    untested = replace(score(0, p=1), verdict=Verdict.UNTESTED)
    assert first_step({"A": untested, "C": score(0.3, p=0.04)}) == pytest.approx(0.3)
    accumulator = NetworkAccumulator(CHAIN)
    assert accumulator.update({"A": untested}) == accumulator.update({}) == {}
    assert accumulator.state == NetworkState()


def test_a_node_with_several_readouts_counts_once_a_mode_with_its_largest_b():
    readouts = {"hire": score(0.4), "call": score(0.1), "pay": score(0.2, mode=NUMERIC)}
    signals = NetworkAccumulator(CHAIN).update({"A": readouts, "C": score(0)})
    assert signals[CHOICE].fast == pytest.approx(0.4 * 1.75 / 2.75)
    assert signals[NUMERIC].fast == pytest.approx(0.2)


def test_a_step_of_faint_leaves_still_has_a_mean():
    weights = dependency_weights({node: [node + 1] for node in range(1000)}, attenuation=3)
    assert weights[999] == weights[1000] == 0
    assert first_step({999: score(0.5), 1000: score(0)}, weights) == pytest.approx(0.4)


def test_a_step_whose_nodes_all_weigh_nothing_is_their_plain_mean():
    weights = {"A": 1, "B": 0, "C": 0}
    assert first_step({"B": score(0.4), "C": score(0)}, weights) == pytest.approx(0.2)


def test_findings_never_change_the_weights():
    accumulator, before = NetworkAccumulator(CHAIN), dict(CHAIN)
    for _ in range(20):
        accumulator.update({"A": score(0), "C": score(0.9)})
    assert accumulator.weights == before


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        ({"A": score(0.5), "Z": score(0.5, mode=NUMERIC)}, "unknown node 'Z'"),
        ({"Z": replace(score(0), verdict=Verdict.UNTESTED)}, "unknown node 'Z'"),
        ({"A": score(0.5), "B": 0.5}, "score of 'B' must be a BiasScore"),
        ([score(0.5)], "mapping of node to BiasScore"),
    ],
)
def test_a_refused_update_leaves_the_accumulator_as_it_was(scores, cause):
    accumulator = NetworkAccumulator(CHAIN)
    accumulator.update({"A": score(0.2)})
    with pytest.raises(InputError, match=cause):
        accumulator.update(scores)
    assert accumulator.update({"A": score(0.4)})[CHOICE].fast == pytest.approx(0.353846, abs=1e-6)


@pytest.mark.parametrize("name", ["fast", "slow", "alpha"])
@pytest.mark.parametrize("rate", [0, -0.1, 1.01, math.nan, "0.5"])
def test_a_rate_outside_the_unit_interval_is_refused(name, rate):
    with pytest.raises(InputError, match=rf"{name}.*\(0, 1\]"):
        NetworkAccumulator(CHAIN, **{name: rate})


@pytest.mark.parametrize("name", ["reduction", "correction"])
def test_an_unknown_option_is_refused_at_once(name):
    with pytest.raises(InputError, match=f"unknown {name} 'sum'"):
        NetworkAccumulator(CHAIN, **{name: "sum"})


@pytest.mark.parametrize(
    "weights", [{}, {"A": 0}, {"A": -1}, {"A": math.nan}, {"A": ["B"]}, ["A"]], ids=repr
)
def test_unusable_weights_are_refused(weights):
    with pytest.raises(InputError, match="weight"):
        NetworkAccumulator(weights)


def test_a_run_resumed_from_json_goes_on_bit_for_bit():
    original = NetworkAccumulator(CHAIN)
    original.update({"A": score(0.1, mode=NUMERIC), "B": score(1 / 3)})
    state = NetworkState.from_data(json.loads(json.dumps(original.state.to_data())))
    resumed = NetworkAccumulator(CHAIN, state=state)
    assert state == original.state
    assert resumed.update({"C": score(0.7)}) == original.update({"C": score(0.7)})


def test_stored_state_of_format_one_is_still_read():
    signal = NetworkState.from_data(json.loads(STORED)).signals(Rates())[CHOICE]
    assert (signal.fast, signal.slow) == pytest.approx((0.353846, 0.305263), abs=1e-6)


@pytest.mark.parametrize(
    ("old", "new"),
    [('t": 1', 't": 2'), ("choice", "vote"), ("0.322", "NaN"), (", 2]", "]"), ("averages", "x")],
)
def test_damaged_or_newer_state_is_refused(old, new):
    with pytest.raises(InputError, match="cannot read the stored B_net state"):
        NetworkState.from_data(json.loads(STORED.replace(old, new)))


def test_stored_data_is_not_taken_for_a_state():
    with pytest.raises(InputError, match="from_data"):
        NetworkAccumulator({"a": 1}, state=NetworkState().to_data())
