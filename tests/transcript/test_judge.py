"""What the guard makes of its evidence, with the model's scores typed by hand."""

import math

import numpy as np
import pytest

from jaxbias import Term, compile_vocabulary
from jaxbias.transcript import Draft, Mark, TimedText, joining
from jaxbias.transcript.guard.candidates import Scores
from jaxbias.transcript.guard.evidence import FEATURES
from jaxbias.transcript.guard.judge import load_judge
from jaxbias.transcript.guard.proposing import propose
from tests.spelled import BYTES, hear, undo


def drafted(plain, terms, *, biased=None, gain=-3.0, capital=-9.0, unsure=0.5, language="en", **options):
    """The model likes each term `gain` more than the plain words, and likes those `capital` more with a capital.

    It is sure of every word but those marked with a "?" in front.
    """

    def timed(text):
        words = [(word.lstrip("?"), math.log(unsure) if word[0] == "?" else -0.001) for word in text.split()]
        marks = (Mark(n / 2, n / 2 + 0.4, score) for n, (_, score) in enumerate(words))
        return TimedText.from_tokens([f" {word}".encode() for word, _ in words], marks)

    texts, tables = (timed(plain), timed(biased or plain)), compile_vocabulary(terms, BYTES)
    candidates = propose(*texts, tables, language, 1.0)
    for each in candidates:
        own = texts[0][each.start : each.end].total
        recased = own + (capital if each.before.islower() else -capital)
        each.scores = Scores(own, own + gain, recased if each.matched else None)
    return Draft(*texts, [], tables, language=language, candidates=candidates, **options)


def guarded(*args, **options):
    result = drafted(*args, **options).finish()
    assert undo(result) == result.plain_text
    return result.text


def test_no_feature_can_move_the_judge_the_wrong_way():
    for network in load_judge():
        signs = np.array(list(FEATURES.values())[: len(network.direct)])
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


@pytest.mark.parametrize(
    ("favoured", "expected"),
    [
        ("Lamma too", "We serve it with Llama2 now."),
        ("Lamma", "We serve it with Llama2 too now."),
        ("Lamma too now", "We serve it with Llama2 now."),
    ],
)
def test_a_span_that_scores_and_sounds_better_wins_over_that_of_the_search(favoured, expected):
    draft = drafted("We serve it with ?Lamma ?too now.", ["Llama2"], biased="We serve it with Llama2 too now.")
    for each in draft.candidates:
        each.scores = Scores(-1.0, -4.0 + 0.25 * (each.before == favoured) + 0.125 * (each.before == "Lamma too"), None)
    assert draft.finish().text == expected


def test_a_better_span_does_not_let_a_less_likely_term_win(monkeypatch):
    draft = drafted("We serve it with ?Lamma ?too now.", ["Llama2", "Lahma"], biased="We serve it with Llama2 too now.")
    chances = {("Llama2", "Lamma"): 0.95, ("Llama2", "Lamma too"): 0.55, ("Lahma", "Lamma"): 0.6}
    assert chances.keys() <= {(each.term.written, each.before) for each in draft.candidates}
    for each in draft.candidates:
        each.scores = Scores(-1.0, -4.0 + (each.before == "Lamma too"), None)
    monkeypatch.setattr(
        "jaxbias.transcript.guard.judge.probabilities",
        lambda candidates, _: [chances.get((each.term.written, each.before), 0.0) for each in candidates],
    )
    assert draft.finish().text == "We serve it with Llama2 now."


@pytest.mark.parametrize("ending", ["", "s"])
def test_the_scores_choose_an_ending_however_well_the_stem_sounds(ending):
    draft = drafted("We asked ?Filips today.", ["Phillip"])
    for each in draft.candidates:
        each.scores = Scores(-1.0, -1.0 if (each.before, each.ending) == ("Filips", ending) else -15.0, None)
    assert draft.finish().text == f"We asked Phillip{ending} today."


def test_the_scores_choose_between_spans_that_are_each_a_way_to_say_the_term():
    draft = drafted("It is on ?Num ?P. ?I", ["NumPI"])
    for each in draft.candidates:
        each.scores = Scores(-1.0, -2.0 if each.before == "Num P. I" else -12.0, None)
    assert draft.finish().text == "It is on NumPI"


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
    assert term.written in guarded(plain, [term], gain=0, capital=0)
    assert term.written in guarded(plain, [Term(term.written, term.readings, 1.5)], gain=-9, capital=-9)


def test_a_free_reading_that_is_no_everyday_language_needs_no_evidence():
    assert guarded("We turn on two FA.", ["2FA"], gain=-9) == "We turn on 2FA."
    assert guarded("We race in formula one.", ["Formula 1"], gain=-9) == "We race in Formula 1."


def test_no_weight_recases_the_commonest_words():
    assert guarded("Tell us more.", [Term("US", weight=2)], gain=-9) == "Tell us more."


def test_a_punctuator_tells_a_name_where_the_model_writes_no_capitals():
    def text(punctuated):
        draft = drafted("we tried sneak today", [Term("Snyk", ["sneak"])])
        for each in draft.candidates:
            each.scores = None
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
    assert guarded(plain, [term], biased=biased, language=language) == expected


@pytest.mark.parametrize(
    ("plain", "terms", "expected"),
    [
        ("We run N8N and a 401K.", ["n8n", "401(k)"], "We run n8n and a 401(k)."),
        ("We put NGINX X first.", ["nginx", "Redis", "Kafka"], "We put nginx first."),
        ("NGINX is first.", ["nginx", "Redis", "Kafka"], "Nginx is first."),
        ("We put NGINX first.", ["nginx", "redis", "Kafka"], "We put NGINX first."),
        ("She works at Yahoo.", ["Yahoo!"], "She works at Yahoo!"),
    ],
)
def test_written_forms(plain, terms, expected):
    assert guarded(plain, terms) == expected


def test_a_term_never_replaces_what_it_was_told_not_to():
    assert guarded("We asked ?Caitlin.", [Term("Kaitlyn", never=["caitlin"])], gain=0) == "We asked Caitlin."
    assert (
        guarded("Use cube control.", [Term("kubectl", ["cube control"], never=["cube control"])]) == "Use cube control."
    )


def test_a_candidate_is_found_again_in_joined_windows():
    first, second = (
        drafted("One two three four", ["Kaitlyn"]),
        drafted("three four and ?Caitlin came", ["Kaitlyn"], gain=0),
    )
    joined = joining.join([first, joining.shifted(second, 1.0)], [1.5]).finish()
    assert joined.text == "One two three four and Kaitlyn came" and joined.edits[0].start == 2.5


def test_a_user_who_pushes_harder_gets_the_edit():
    assert hear("the l[iy]nk", ["lynk"], doubt=12, beam_size=4).text == "the link"
    assert hear("the l[iy]nk", [Term("lynk", weight=2)], doubt=12, beam_size=4, strength=2).text == "the lynk"
