"""What the guard makes of its evidence, with the model's scores typed by hand."""

import dataclasses
import math

import numpy as np
import pytest

from jaxbias import Term
from jaxbias.transcript import joining
from jaxbias.transcript.guard.evidence import FEATURES
from jaxbias.transcript.guard.judge import load_judge
from tests.spelled import hear
from tests.transcript.drafts import drafted, finished, guarded, judge_of


def test_no_feature_can_move_the_judge_the_wrong_way():
    for network in load_judge():
        signs = np.array([direction for direction, _ in FEATURES.values()][: len(network.direct)])
        assert (signs[:, None] * network.first >= 0).all() and (signs * network.direct >= 0).all()
        assert (network.second >= 0).all() and np.abs(network.first).sum() > 1


@pytest.mark.parametrize(
    ("plain", "term", "expected"),
    [
        ("She takes ?Zolgensmer daily.", "Zolgensma", "She takes Zolgensma daily."),
        ("We use ?Tenser ?flo here.", "TensorFlow", "We use TensorFlow here."),
        ("It is ?Seaton's hat.", "Seyton", "It is Seyton's hat."),
        ("We met Jean ?Valgene there.", "Jean Valjean", "We met Jean Valjean there."),
        ("We met Raystoke. ?Sergeant come.", "Raystoke Surgery", "We met Raystoke. Sergeant come."),
        ("It was the ?aloes there.", "aloes", "It was the aloes there."),
        ("They were ?filtrates then.", "filtrate", "They were filtrates then."),
        ("She takes the bus daily.", "Zolgensma", "She takes the bus daily."),
    ],
)
def test_a_term_is_found_by_its_sound(plain, term, expected):
    assert guarded(plain, [term]) == expected


def test_the_models_scores_decide_and_the_threshold_divides_edits_from_suggestions():
    said = "We asked ?Caitlin about it."
    likely, unlikely = (drafted(said, ["Kaitlyn"], gain=gain, threshold=0.01).finish().edits[0] for gain in (0, -25))
    assert 1 > likely.confidence > unlikely.confidence
    result = drafted(f"Use pytorch. {said}", ["Kaitlyn", "Py-Torch"], threshold=0.999).finish()
    [suggestion] = [each for each in result.suggestions if each.term == "Kaitlyn"]
    assert result.text[suggestion.offset :].startswith("Caitlin") and suggestion.after == "Kaitlyn"


def test_the_choices_at_a_place_share_one_softmax():
    def confidence(terms):
        return finished("?Zorbin", terms, judge=judge_of(math.log(3), unlisted=-99), threshold=0.01).edits[0].confidence

    assert confidence(["Zorben"]) == pytest.approx(3 / 4)
    assert confidence(["Zorben", "Zorbyn"]) == pytest.approx(3 / 7)


@pytest.mark.parametrize(("misheard", "least"), [(20.0, 0.5), (0.0, 2 / 3), (-20.0, 0.75)])
def test_a_spoiled_word_counts_as_three_misses(misheard, least):
    def result(confidence):
        return finished(
            "?Zorbin", ["Zorben"], judge=judge_of(math.log(confidence / (1 - confidence)), misheard, unlisted=-99)
        )

    assert result(least + 0.01).text == "Zorben"
    assert result(least - 0.01).text == "Zorbin" and result(least - 0.01).suggestions


@pytest.mark.parametrize(("favoured", "expected"), [("Lamma too", "Llama2"), ("Lamma", "Llama2 too")])
def test_the_scores_choose_a_terms_span(favoured, expected):
    def gain(each):
        return -2.0 if each.before == favoured else -25.0

    assert guarded("We serve ?Lamma ?too now.", ["Llama2"], gain=gain) == f"We serve {expected} now."


@pytest.mark.parametrize("ending", ["", "s"])
def test_the_scores_choose_an_ending(ending):
    def gain(each):
        return 0.0 if (each.before, each.ending, each.is_listed) == ("Filips", ending, True) else -15.0

    assert guarded("We asked ?Filips today.", ["Phillip"], gain=gain) == f"We asked Phillip{ending} today."


def test_an_unlisted_word_that_the_model_prefers_keeps_the_term_out():
    def text(favoured):
        def gain(each):
            return 0.0 if each.spelling.form == favoured else -12.0

        return guarded("We fitted a ?thyrister there.", ["thermistor"], gain=gain)

    assert text("thermistor") == "We fitted a thermistor there."
    assert text("thyristor") == "We fitted a thyrister there."


@pytest.mark.parametrize(
    ("said", "term"),
    [("hypoglycemia", "hyperglycemia"), ("lessee", "lessor"), ("data dog", "Datadog"), ("Galaxy Bud", "Galaxy Buds")],
)
def test_a_word_that_the_model_is_sure_of_is_not_replaced_by_its_neighbour(said, term):
    assert guarded(f"It is the {said} again.", [term], gain=-8) == f"It is the {said} again."


def test_a_full_name_covers_its_parts():
    said = "?Caitlin Adeyemi is here. We asked ?Caitlin about it."
    result = finished(said, ["Kaitlyn Adeyemi"], gain=lambda c: -3 if not c.start else -10 - 12 * (not c.is_listed))
    assert result.text == "Kaitlyn Adeyemi is here. We asked Kaitlyn about it."
    assert [edit.term for edit in result.edits] == ["Kaitlyn Adeyemi"] * 2
    alone = finished("We asked ?Caitlin about it.", ["Kaitlyn Adeyemi"], gain=-10)
    [change] = alone.edits + alone.suggestions
    assert change.after == "Kaitlyn" and change.confidence < result.edits[1].confidence


@pytest.mark.parametrize(("said", "name"), [("Inga", "Inge Thulin"), ("Aoif", "Aoife Brennan")])
def test_a_part_is_found_by_its_letters_where_its_sound_is_not_known(said, name):
    result = finished(f"Thank you, ?{said}, and good morning.", [name], gain=-4)
    assert [change.after for change in result.edits + result.suggestions] == name.split()[:1]


def test_the_name_of_a_company_has_no_such_parts():
    def text(term):
        return guarded("?Amerika", [term], judge=judge_of(-9.0, part_of_a_name=20))

    assert (text("Bank of America"), text("America Street"), text("America Smith")) == ("Amerika", "Amerika", "America")


def test_the_same_rare_words_get_the_same_spelling_throughout():
    def text(first, second):
        def gain(each):
            return first if each.start < 10 else second

        judge = judge_of(0.0, gain=3, unlisted=-99, words_longer=-99)
        return guarded("Ask ?Zorbin, and then thank ?Zorbin.", ["Zorben"], gain=gain, judge=judge)

    assert text(9.0, -0.5) == "Ask Zorben, and then thank Zorben."
    assert text(0.5, -1.2) == "Ask Zorbin, and then thank Zorbin."


def test_two_listed_names_that_both_occur_stay_two():
    assert guarded("We met ?Marten and ?Martin.", ["Marten", "Martin"], gain=-1) == "We met Marten and Martin."

    def gain(each):
        return -1.0 if (each.spelling.form, each.start) in (("Joana", 7), ("Johana", 18)) else -12.0

    assert guarded("We met ?Joanna and ?Joanna.", ["Joana", "Johana"], gain=gain) == "We met Joana and Johana."


def test_no_confidence_is_a_constant():
    said = "We run pytorch and cube control on A T and T."
    result = finished(said, ["PyTorch", Term("kubectl", ["cube control"]), "AT&T"])
    assert result.text == "We run PyTorch and kubectl on AT&T."
    assert len({edit.confidence for edit in result.edits}) == 3


def test_a_letter_that_models_do_without_is_restored():
    assert guarded("Мне сойдет и это.", ["сойдёт"], language="ru", gain=-20) == "Мне сойдёт и это."


def test_a_letter_whose_lower_case_is_longer_shifts_nothing():
    assert guarded("We met ?İlkayy there.", ["İlkay"], gain=0) == "We met İlkay there."


def test_another_mention_in_the_recording_counts():
    alone, beside = (
        drafted(f"We asked ?Caitlin and then {other} too.", ["Kaitlyn"], gain=-9, threshold=0.01).finish().edits[0]
        for other in ("them", "Kaitlyn")
    )
    assert beside.confidence > alone.confidence


@pytest.mark.parametrize(
    ("plain", "term"),
    [
        ("The gate will rust soon.", "Rust"),
        ("She wore a red hat today.", "Red Hat"),
        ("We tried to sneak in.", Term("Snyk", ["sneak"])),
        ("I gave her two tablets.", "HER2"),
    ],
)
def test_an_everyday_word_needs_the_context_or_a_weight(plain, term):
    term = term if isinstance(term, Term) else Term(term)
    assert guarded(plain, [term], gain=-9, capital=-9) == plain
    [doubt], [hint] = (finished(plain, [term], gain=n, capital=n, threshold=1e-6).edits for n in (-9, 0))
    assert hint.confidence > doubt.confidence
    assert term.written in guarded(plain, [Term(term.written, term.readings, 1.5)], gain=-9, capital=-9)


def test_a_free_reading_that_is_no_everyday_language_is_written_as_its_term():
    assert guarded("We turn on two FA.", ["2FA"], gain=-9) == "We turn on 2FA."
    assert guarded("We race in formula one.", ["Formula 1"], gain=-2, capital=0) == "We race in Formula 1."


def test_a_punctuator_tells_a_name_where_the_model_writes_no_capitals():
    def text(punctuated):
        draft = drafted("we tried sneak today", [Term("Snyk", ["sneak"])])
        draft = dataclasses.replace(draft, candidates=[dataclasses.replace(c, scores=None) for c in draft.candidates])
        return draft.finish(punctuate=lambda _: punctuated).text

    assert text("We tried Sneak today.") == "We tried Snyk today."
    assert text("We tried sneak today.") == "We tried sneak today."


@pytest.mark.parametrize(
    ("plain", "biased", "term", "language", "expected"),
    [
        ("Studoval v Manchesteru.", "Studoval v Manchester.", "Manchester", "cs", "Studoval v Manchesteru."),
        ("Studoval v ?Mančestru.", None, "Manchester", "cs", "Studoval v Manchesteru."),
        ("Die Hildesheimer Fehde.", "Die Hildesheim Fehde.", "Hildesheim", "de", "Die Hildesheimer Fehde."),
        ("It is ?Sistem D's fault.", None, "SystemD", "en", "It is SystemD's fault."),
        ("We bought H one hundreds.", None, "H100", "en", "We bought H100s."),
    ],
)
def test_an_ending_survives(plain, biased, term, language, expected):
    def gain(each):
        return -20.0 if not each.is_listed else -3.0 if each.ending else -6.0

    assert guarded(plain, [term], biased=biased, language=language, gain=gain) == expected


@pytest.mark.parametrize(
    ("plain", "terms", "expected"),
    [
        ("We run N8N and a 401K.", ["n8n", "401(k)"], "We run n8n and a 401(k)."),
        ("NGINX is first.", ["nginx", "Redis", "Kafka"], "Nginx is first."),
        ("We put NGINX first.", ["nginx", "redis", "Kafka"], "We put NGINX first."),
        ("She works at Yahoo.", ["Yahoo!"], "She works at Yahoo!"),
    ],
)
def test_written_forms(plain, terms, expected):
    assert guarded(plain, terms) == expected


def test_a_candidate_is_found_again_in_joined_windows():
    first, second = (
        drafted("One two three four", ["Kaitlyn"]),
        drafted("three four and ?Caitlin came", ["Kaitlyn"], gain=0),
    )
    joined = joining.join([first, joining.shifted(second, 1.0)], [1.5]).finish()
    assert joined.text == "One two three four and Kaitlyn came" and joined.edits[0].start == 2.5


def test_a_user_who_pushes_harder_gets_the_edit():
    assert hear("the l[iy]nk", ["lynk"], doubt=10, beam_size=4).text == "the link"
    assert hear("the l[iy]nk", [Term("lynk", weight=2)], doubt=10, beam_size=4, strength=2).text == "the lynk"
