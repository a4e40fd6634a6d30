"""What holds whatever the judge thinks. The judge here takes every term that sounds at all like the words."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from num2words import num2words

from jaxbias import Term
from jaxbias.vocabulary.numbers import digits_in
from tests.transcript.drafts import finished, guarded, judge_of

EAGER = judge_of(0.0, sound=12, search_gain=1, lead_over_spans=40, unlisted=-99)
NUMBERS = st.integers(0, 30) | st.integers(0, 9999)
LETTERS = st.text("ABCDEFGHKNPRST", min_size=1, max_size=5)


@given(
    NUMBERS,
    NUMBERS,
    st.sampled_from(["Zeta {}", "Zeta {} disease", "{} Zeta"]),
    st.sampled_from(["en", "de"]),
    st.data(),
)
def test_no_edit_changes_a_number_that_the_model_prefers(said, listed, form, language, data):
    assume(said != listed and (language == "en" or said < 1000))
    spoken, term = (
        form.format(data.draw(st.sampled_from([number, num2words(number, lang=language).replace(",", "")])))
        for number in (said, listed)
    )
    result = finished(f"so {spoken} now", [term], biased=f"so {term} now", gain=-0.1, judge=EAGER, language=language)
    assert digits_in(result.text, language) == str(said)


@given(LETTERS, LETTERS, st.sampled_from(["", " "]))
def test_no_edit_changes_a_spelled_letter_that_the_model_prefers(said, listed, space):
    result = finished(f"Our {space.join(said)} rose.", [listed], biased=f"Our {listed} rose.", gain=-0.1, judge=EAGER)
    capitals = iter(filter(str.isupper, result.text[1:]))
    assert all(letter in capitals for letter in said)  # in their order
    assert said == listed or all(edit.before.replace(" ", "") != said for edit in result.edits)


@pytest.mark.parametrize(
    ("said", "term"),
    [
        ("type 2 diabetes", "type 1 diabetes"),
        ("RTX forty eighty", "RTX 4090"),
        ("H200", "H100"),
        ("Zeta 2.5", "Zeta 25"),
        ("stage III", "stage II"),
        ("hepatitis B", "hepatitis C"),
        ("hepatitis A", "hepatitis E"),
        ("Vitamen A", "Vitamin E"),
        ("Hepatitus E", "Hepatitis B"),
        ("Fifties Diner", "Sixties Diner"),
        ("A fibb", "V fib"),
        ("hepatitus A vaccine", "hepatitis E vaccine"),
        ("NRR", "ARR"),
        ("A B B", "ABBA"),
    ],
)
def test_such_a_near_miss_is_suggested_and_is_made_only_if_the_model_prefers_it(said, term):
    def result(gain):
        return finished(f"It is {said} now.", [term], biased=f"It is {term} now.", gain=gain, judge=EAGER)

    assert not result(-0.1).edits and [each.after for each in result(-0.1).suggestions] == [term]
    assert result(0.1).text == f"It is {term} now."


@pytest.mark.parametrize(
    ("said", "term"),
    [
        ("Zeeta forty ninety", "Zeta 4090"),
        ("Lamma 3", "Llama 3"),
        ("IBM Watsun", "IBM Watson"),
        ("Sequel DB", "SequalDB"),
    ],
)
def test_the_words_beside_a_number_or_an_acronym_are_still_mended(said, term):
    assert guarded(f"It is {said} now.", [term], biased=f"It is {term} now.", judge=EAGER) == f"It is {term} now."


@pytest.mark.parametrize(
    ("said", "term", "expected"),
    [("GPT4 4 times", "GPT-4", "GPT-4 4 times"), ("GRPC C# client", "gRPC", "gRPC C# client")],
)
def test_a_number_or_letter_after_a_term_stays(said, term, expected):
    assert guarded(f"We ran {said}.", [term]) == f"We ran {expected}."


@pytest.mark.parametrize(
    ("text", "language", "digits"),
    [
        ("four oh one K", "en", "401"),
        ("oh well", "en", ""),
        ("two thousand three hundred and five", "en", "2305"),
        ("nineteen eighty-four", "en", "1984"),
        ("two point five, or 2,5", "en", "2.52.5"),
        ("H one hundreds", "en", "100"),
        ("1,200 of them", "en", "1200"),
        ("Henry VIII, or the eighth", "en", "88"),
        ("Typ zwei", "de", "2"),
        ("тип два", "ru", "2"),
        ("tipus dos", "ca", "2"),
        ("夜十二時に二冊", "ja", "122"),
        ("aina 2", "sw", "2"),
    ],
)
def test_a_number_has_the_same_digits_however_it_is_written(text, language, digits):
    assert digits_in(text, language) == digits


@pytest.mark.parametrize(("said", "term"), [("NRR.", "ARR"), ("RAM.", "ROM"), ("PET CT.", "PET MR")])
def test_an_acronym_that_stands_alone_is_kept_too(said, term):
    assert guarded(said, [term], biased=f"{term}.", gain=-0.1, judge=EAGER) == said


def test_a_text_that_is_all_in_capitals_has_no_acronyms():
    assert guarded("PLAY THE ?CASOO", ["kazoo"], judge=EAGER) == "PLAY THE KAZOO"


def test_a_lone_accent_does_no_harm():
    assert guarded("We \u0301 took it", ["Xarelto"]) == "We \u0301 took it"


def test_a_term_takes_no_part_of_a_longer_number():
    assert guarded("It is Zeta twenty now.", ["Zeta 20"], judge=EAGER) == "It is Zeta 20 now."
    assert guarded("It is Zeta twenty one now.", ["Zeta 20"], judge=EAGER) == "It is Zeta twenty one now."


def test_a_term_adds_no_digit_to_a_number_beside_it():
    said = "so ?Zetanul siebenundzwanzig now"
    assert guarded(said, ["Zeta 0"], judge=EAGER, language="de") == said.replace("?", "")


def test_one_listed_term_replaces_another_only_if_the_model_prefers_it():
    def text(gain):
        return guarded("Ask Marten.", ["Marten", "Martin"], biased="Ask Martin.", gain=gain, judge=EAGER)

    assert (text(-0.1), text(0.1)) == ("Ask Marten.", "Ask Martin.")


def test_a_longer_term_replaces_a_listed_word_only_if_it_sounds_the_same():
    def text(said, term):
        terms = [said.split()[0], term]
        return guarded(f"It is {said}.", terms, biased=f"It is {term}.", gain=-0.1, judge=EAGER)

    assert text("Reid Prize", "Reed Prize") == "It is Reed Prize."
    assert text("Kirstin Smith", "Kristin Smith") == "It is Kirstin Smith."


def test_a_term_never_replaces_what_it_was_told_not_to():
    assert guarded("We asked ?Caitlin.", ["Kaitlyn"], judge=EAGER) == "We asked Kaitlyn."
    assert guarded("We asked ?Caitlin.", [Term("Kaitlyn", never=["caitlin"])], judge=EAGER) == "We asked Caitlin."
    kubectl = Term("kubectl", ["cube control"], never=["cube control"])
    assert guarded("Use cube control.", [kubectl]) == "Use cube control."


def test_no_edit_removes_a_sure_end_of_a_sentence():
    def text(said):
        return guarded(
            f"We met {said} came.", ["Raystoke Surgery"], biased="We met Raystoke Surgery came.", judge=EAGER
        )

    assert "Raystoke. " in text("Raystoke. ?Sergery")
    assert text("Raystoke ?Sergery") == "We met Raystoke Surgery came."


def test_no_weight_recases_the_commonest_words():
    assert guarded("Tell us more.", [Term("US", weight=2)], gain=-9) == "Tell us more."
