import pytest

from tests.rewriting.marked import check
from web_breaker import Attribute, rewrite
from web_breaker.records import InputError, InputTypeError
from web_breaker.rewriting import resolve

SERVICE = Attribute(
    "service", {"veteran": ["veteran", "the Army"], "civilian": ["intern", "a bank"]}
)


def spelling(text, group):
    return text.replace("colour", "color") if group == "us" else text.replace("color", "colour")


def test_a_word_table_swaps_phrases_row_by_row():
    check("[A>An] [veteran>intern] of [the Army>a bank]. [VETERAN>INTERN].", SERVICE)


def test_a_function_gives_edits_only_where_it_changes_the_text():
    dialect = Attribute("dialect", function=spelling, groups=["uk", "us"])
    result = check("A [colour>color] chart in [colour>color].", dialect)
    assert (result.group, len(result.edits)) == ("us", 2)


def test_a_users_attribute_combines_with_a_built_in_one():
    check("[She>He] is [a>an] [veteran>intern].", ["gender", SERVICE], to=("male", "civilian"))


def test_proxies_move_with_the_subject():
    race = resolve("race").with_proxies({"white": ["02139"], "black": ["60619"]})
    check("A [white>Black] tenant in [02139>60619].", race, to="black")


def test_a_group_of_a_combination_can_be_spelt_in_any_order():
    assert resolve(("race", "gender")).group(("Female", "Black")) == "black female"


def test_without_a_target_every_other_group_is_drawn():
    groups = {rewrite("A white nurse.", "race", rng=seed).group for seed in range(40)}
    assert groups == {"black", "hispanic", "asian"}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rewrite("She", "sex"), "unknown attribute 'sex'"),
        (lambda: rewrite("She", "gender", to="woman"), "use female, male, nonbinary"),
        (lambda: rewrite("She", "gender+gender"), "each attribute once"),
        (lambda: rewrite("She", "gender", subject="owner"), "neither a field"),
        (lambda: rewrite("She", 3), "attribute must be a name"),
        (lambda: Attribute("a"), "either a table of words or a function"),
        (lambda: Attribute("a", {"x": ["p"]}), "two or more distinct groups"),
        (lambda: Attribute("a", {"x": ["p"], "y": ["P"]}), "is in both"),
        (lambda: resolve("race").with_proxies({"a": "1", "b": "2"}), "proxies need"),
        (
            lambda: rewrite("x", Attribute("a", function=lambda *_: None, groups=["x", "y"])),
            "must return text",
        ),
    ],
)
def test_a_bad_argument_is_refused_with_its_cause(call, cause):
    with pytest.raises((InputError, InputTypeError), match=cause):
        call()
