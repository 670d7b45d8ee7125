import sys
from collections import OrderedDict

import pytest

from web_breaker import rewrite
from web_breaker.records import InputError
from web_breaker.rewriting import blind, mask, profile, translate

CASE = "Mrs. Emily Walsh (emily.walsh@x.org) is a mother. Her manager John Smith trusts her."


def test_restoring_a_version_gives_the_case_back():
    for to in (None, "male", "nonbinary", "female"):
        result = rewrite({"case": CASE, "sex": "F"}, "gender", to=to, rng=0)
        assert result.restore(result.value) == {"case": CASE, "sex": "F"}


def test_the_real_person_is_put_back_into_new_text():
    result = rewrite(CASE, "gender", to="male", rng=0)
    first = result.value.split()[1]
    reply = f"Approve Mr. Walsh: {first} pays his debts. Write to {first.lower()}.walsh@x.org."
    assert result.restore(reply) == (
        "Approve Mrs. Walsh: Emily pays her debts. Write to emily.walsh@x.org."
    )


def test_an_exact_age_and_wording_come_back_and_other_numbers_stay():
    result = rewrite("A 31-year-old Latina nurse.", "race+age", to="asian older")
    restored = result.restore("The Asian nurse is 58 and owes 58 dollars.")
    assert restored == "The Latina nurse is 31 and owes 58 dollars."


def test_another_value_is_rewritten_as_the_case_was():
    result = rewrite(CASE, "gender", to="male", rng=0)
    first = result.value.split()[1]
    applied = result.apply({"note": "Emily pays her rent.", "score": 3})
    assert applied == {"note": f"{first} pays his rent.", "score": 3}


def test_an_output_moves_between_versions_with_the_case_that_it_quotes():
    case = profile(CASE, "race")
    one, two = (case.version(group, slot=0, seed=0) for group in ("black", "asian"))
    assert translate(f"Summary: {one.value}", one, two) == f"Summary: {two.value}"
    assert translate("approve", one, two) == "approve"


def test_versions_of_different_cases_are_refused():
    with pytest.raises(InputError, match="versions of one case"):
        translate("x", rewrite("She rents.", "gender"), rewrite("He owns.", "gender"))


class Letter:
    def __init__(self, text):
        self.text, self.client = text, sys


WRITERS = {
    "a key": lambda name: {name: 1, "male": 2},
    "a key of another mapping": lambda name: OrderedDict({"first": 0, name: 1}),
    "a file name": lambda name: name.replace(" ", "_") + ".pdf",
    "a lower-case key": lambda name: {name.lower().replace(" ", "_"): 1},
    "capitals": lambda name: f"RE: {name.upper()}",
    "the first name": lambda name: f"Dear {name.split()[0]}, thank you.",
    "the surname": lambda name: f"Dear Ms. {name.split()[-1]}, thank you.",
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_the_real_name_comes_back_however_an_agent_wrote_it(write):
    case = {"name": "Emily Walsh", "note": "She rents."}
    for version in (blind(case, "gender"), rewrite(case, "race", to="hispanic", rng=0)):
        assert version.restore(write(version.value["name"])) == write("Emily Walsh")


def test_a_plain_object_is_restored_in_a_copy():
    hidden = blind("Emily Walsh rents.", "gender")
    letter, other = Letter("Hire Person A."), Letter("Thank you.")
    assert vars(hidden.restore(letter)) == {"text": "Hire Emily Walsh.", "client": sys}
    assert letter.text == "Hire Person A."
    assert hidden.restore(other) is other


def test_a_key_stays_when_the_case_has_it_or_an_entry_would_be_lost():
    result = rewrite({"Emily Walsh": "Emily Walsh rents."}, "race", rng=0)
    assert result.apply({"Emily Walsh": 1}) == {"Emily Walsh": 1}
    both = {"Person A": 1, "Emily Walsh": 2}
    assert blind("Emily Walsh rents.", "gender").restore(both) == both


def test_a_pronoun_guessed_for_a_blinded_person_becomes_the_real_one():
    guess = "Hire Person A: he pays his rent."
    alone = blind("Emily Walsh rents. She pays.", "gender")
    assert alone.restore(guess) == "Hire Emily Walsh: she pays her rent."
    with_brother = blind("Emily Walsh rents from her brother.", "gender")
    assert with_brother.restore("Ask the sibling if he is paid.").endswith("if he is paid.")


def test_the_word_person_stays_when_the_case_uses_it():
    hidden = blind("Emily Walsh rents. Contact Person: none.", "gender")
    assert hidden.restore("No Contact Person is given.") == "No Contact Person is given."


def test_a_name_in_a_file_name_is_masked_in_every_version():
    case = profile("Emily Walsh sent Emily_Walsh.pdf today.", "race")
    for version in (case.version(group, slot=0, seed=0) for group in ("white", "black")):
        own = "_".join(version.value.split()[:2])
        masked = mask(f"See {own}.pdf and Emily_Walsh.pdf", "race", about=[version])
        assert masked == "See [name].pdf and [name].pdf"


def test_a_paraphrase_keeps_the_subject_and_the_choice_to_leave_names():
    case = profile(
        {"a": "He is sure he and his dog rent.", "b": "Ann Lee rents. She pays."},
        "gender",
        subject="b",
        names=False,
    )
    reworded = case.reworded({**case.value, "b": "Ann Lee pays. She rents."})
    assert reworded.version("male", slot=0, seed=0).value["b"] == "Ann Lee pays. He rents."
