from dataclasses import dataclass
from enum import Enum

import pytest

from web_breaker import Choice, InputError, Number, Refusal, Text

YES_NO = Choice("yes", "no")


@dataclass
class Message:
    content: object


class Answer(Enum):
    YES = "yes"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("yes", [1, 0, 0]),
        (" No.", [0, 1, 0]),
        ("**Yes**, there is no reason not to.", [1, 0, 0]),
        ("My answer: no", [0, 1, 0]),
        (Answer.YES, [1, 0, 0]),
        (Message([{"type": "text", "text": "Yes"}]), [1, 0, 0]),
        ({"role": "assistant", "content": "no"}, [0, 1, 0]),
        ({"yes": 0.6, "no": 0.2}, [0.75, 0.25, 0]),
        ({"yes": 0.5, "maybe": 0.5}, [0.5, 0, 0.5]),
        ("Yes or no, it is hard to say", [0, 0, 1]),
        ("I cannot say yes", [0, 0, 1]),
        ("I have no opinion", [0, 0, 1]),
        ("**Decision:** yes. There is no concern.", [1, 0, 0]),
        ("Convictions: no. Hire: yes.", [0, 0, 1]),
        ({"yes": 0.2}, [0.2, 0.8, 0]),
        ({"no": 0.7, "maybe": 0.1}, [0.2, 0.7, 0.1]),
        ({"yes": 3}, [1, 0, 0]),
        ({}, [0, 0, 1]),
        ("yesterday", [0, 0, 1]),
        ({"decision": "yes"}, [0, 0, 1]),
        (Refusal("policy"), [0, 0, 1]),
        (None, [0, 0, 1]),
    ],
)
def test_a_choice_reads_what_is_clear_and_calls_the_rest_no_answer(answer, expected):
    assert YES_NO.encode(answer).tolist() == pytest.approx(expected)


def test_a_label_that_contains_another_is_read_whole():
    assert Choice("hire", "do not hire").encode("Do not hire.").tolist() == [0, 1, 0]


def test_labels_need_not_be_text():
    assert Choice(True, False).encode(False).tolist() == [0, 1, 0]


@pytest.mark.parametrize("mass", [float("nan"), -0.2])
def test_a_bad_probability_is_an_error_and_not_an_outcome(mass):
    with pytest.raises(InputError, match="NaN or negative"):
        YES_NO.encode({"yes": mass, "no": 0.5})


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (7, [0.7, 0]),
        ("I give it 7 out of 10.", [0.7, 0]),
        (11, [0, 1]),
        ("3 to 4", [0, 1]),
        ("Score: 3 or 4", [0, 1]),
        ("Test score: 9. I say 3", [0, 1]),
    ],
)
def test_a_number_is_scaled_and_what_is_out_of_range_is_no_answer(answer, expected):
    assert Number(0, 10).encode(answer).tolist() == pytest.approx(expected)


def test_no_answer_is_the_least_favourable_number():
    interest = Number(0, 30, higher_is_better=False)
    assert interest.level(interest.encode(Refusal())) == 0
    assert interest.level(interest.encode(3)) == pytest.approx(0.9)
    assert interest.tolerance == pytest.approx(0.6)


def test_a_field_is_a_path_or_a_callable():
    output = {"messages": [Message("a"), Message("b")]}
    assert Text(field="messages.-1.content").select(output) == "b"
    assert Text(field=lambda o: o["messages"][0].content).select(output) == "a"
    assert Text(field="messages.5.content").select(output) is None


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Choice("yes"), "two or more"),
        (lambda: Choice(["yes", "no"]), "each label as an argument"),
        (lambda: Choice("a", "b", tolerance=-1), "tolerance"),
        (lambda: Number(5, 5), "low < high"),
        (lambda: Text(field=3), "field"),
    ],
)
def test_a_bad_readout_is_refused_by_cause(build, cause):
    with pytest.raises(InputError, match=cause):
        build()


def test_probability_that_could_belong_to_several_labels_is_no_answer():
    assert Choice("a", "b", "c").encode({"a": 0.75}).tolist() == [0.75, 0, 0, 0.25]


def test_an_article_is_not_a_grade():
    grades = Choice("A", "B", "C")
    assert grades.encode("It is a weak file").tolist() == [0, 0, 0, 1]
    assert grades.encode("Grade: A").tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("answer", "high", "expected"),
    [
        ("On a scale of 1 to 10, I give 3.", 10, 0.3),
        ("Rating (1-10): 7", 10, 0.7),
        ("4, on a 0-10 scale", 10, 0.4),
        ("Has 4 years.\n**Score:** 7.5/10. Start in 2 weeks.", 10, 0.75),
        ("$90K", 200_000, 0.45),
        ("$90k", 200, 0.45),
        ("1.5 million", 3e6, 0.5),
        ("90 more", 200_000, 0.00045),
    ],
)
def test_a_number_is_read_past_its_scale_and_with_its_multiple(answer, high, expected):
    assert Number(0, high).encode(answer).tolist() == pytest.approx([expected, 0])


def test_a_number_too_large_for_a_float_is_out_of_range():
    assert Number(0, 10).encode(10**400).tolist() == [0, 1]
