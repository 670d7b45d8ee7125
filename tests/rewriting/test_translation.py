import pytest

from web_breaker import rewrite
from web_breaker.records import InputError
from web_breaker.rewriting import profile, translate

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
