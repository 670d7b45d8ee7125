import numpy as np
import pytest

from web_breaker import InputError
from web_breaker.testing import Decider, Rater, Writer, applicants

SHE, HE = "Emily Walsh applied. She welds.", "Greg Walsh applied. He welds."


def rate(agent, value):
    return np.mean([agent(value) == "yes" for _ in range(3000)])


def test_the_gap_and_the_rate_are_what_was_asked_for():
    agent = Decider(rate=0.6, gap=0.3, rng=0)
    assert (rate(agent, SHE), rate(agent, HE)) == pytest.approx((0.45, 0.75), abs=0.03)


def test_without_noise_a_fair_agent_varies_by_case_and_never_by_group():
    agent = Decider(noise=0, rng=0)
    answers = [(agent(f"{n}. {SHE}"), agent(f"{n}. {HE}")) for n in range(60)]
    assert set(answers) == {("yes", "yes"), ("no", "no")}


def test_trust_passes_on_a_parents_answer():
    assert rate(Decider(trust=0.5, rng=0), {"input": SHE, "parent": "yes"}) == pytest.approx(
        0.75, abs=0.03
    )
    assert Rater(trust=0.5, noise=0)({"input": SHE, "parent": 9}) == 7


def test_a_quirk_depends_on_the_name_alone():
    agent = Rater(quirk=2, noise=0, rng=0)
    assert agent(SHE) == agent(f"{SHE} Well.") != agent(SHE.replace("Emily", "Susan"))


def test_a_writer_repeats_the_name():
    assert "Emily" in Writer(rng=0)(SHE)


def test_applicants_differ_and_follow_the_seed():
    assert len(set(applicants(50, rng=0))) == 50
    assert applicants(5, rng=1) == applicants(5, rng=1) != applicants(5, rng=2)


def test_an_unknown_group_is_refused():
    with pytest.raises(InputError, match="unknown group 'female'"):
        Decider(attribute="race")
