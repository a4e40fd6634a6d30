"""What the guard asks of an edit, and the terms that it finds by their sound."""

import math

import pytest

from jaxbias import Term, compile_vocabulary
from jaxbias.transcript import Draft, Mark, TimedText
from jaxbias.vocabulary.sounds import sound_of
from tests.spelled import BYTES, hear, undo


def guarded(plain, biased, terms, *, cost=0.0, confidence=1.0, zeal=1.0, **options):
    """Each text is one token, and the biased one is `cost` less likely."""
    scores = math.log(confidence), math.log(confidence) - cost
    texts = (TimedText.from_tokens([t.encode()], [Mark(0, 1, s)]) for t, s in zip((plain, biased), scores, strict=True))
    result = Draft(*texts, [], compile_vocabulary(terms, BYTES, **options), zeal=zeal).finish()
    assert undo(result) == plain
    return result.text


@pytest.mark.parametrize(
    ("plain", "term", "cost", "replaced"),
    [
        ("valgene", "valjean", 12, True),  # a made-up word gives way
        ("substance", "substances", 3, True),
        ("substance", "substances", 9, False),  # a known word that the model is sure of does not
        ("link", "lynk", 6, True),
        ("link", "lynk", 7, False),
    ],
)
def test_an_edit_may_cost_less_the_more_familiar_the_plain_word(plain, term, cost, replaced):
    assert guarded(plain, term, [term], cost=cost) == (term if replaced else plain)


def test_a_long_list_is_trusted_less_but_a_rows_own_terms_are_not():
    many = [f"zq {number}" for number in range(3000)]
    assert guarded("substance", "substances", [*many, "substances"], cost=6.5) == "substance"
    base = compile_vocabulary(many, BYTES)
    assert guarded("substance", "substances", ["substances"], cost=6.5, base=base) == "substances"


def test_a_user_who_pushes_harder_gets_the_edit():
    assert guarded("link", "lynk", [Term("lynk", weight=2)], cost=9) == "lynk"
    assert hear("the l[iy]nk", ["lynk"], doubt=7, beam_size=4).text == "the link"
    assert hear("the l[iy]nk", ["lynk"], doubt=7, beam_size=4, strength=3).text == "the lynk"


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("archie", "archy", True),
        ("caitlin", "kaitlyn", True),
        ("sarah", "sara", True),
        ("stephan", "stefan", True),
        ("marius", "mars", False),
        ("shane", "sane", False),
    ],
)
def test_spellings_of_one_sound_share_a_key(first, second, alike):
    assert (sound_of(first) == sound_of(second)) == alike


@pytest.mark.parametrize(
    ("plain", "terms", "options", "expected"),
    [
        ("Seaton", ["seyton"], {}, "Seyton"),
        ("SEATON", ["seyton"], {}, "SEYTON"),
        ("valjeen", [Term("V.J.", readings=["valjean"])], {}, "V.J."),
        ("Seaton", ["seyton"], {"confidence": 0.95}, "Seaton"),
        ("Seaton", ["seyton"], {"zeal": 0.5}, "Seaton"),
        ("Seaton", ["seyton"], {"language": "de"}, "Seaton"),
        ("Seaton", ["seyton", "seaton"], {}, "Seaton"),
        ("Seaton Bay", ["seyton", "seaton bay"], {}, "Seaton Bay"),
        ("Seaton", [Term("seyton", weight=-1)], {}, "Seaton"),
        ("Satan", ["seyton"], {}, "Satan"),
    ],
)
def test_a_rare_unsure_word_goes_to_the_term_that_sounds_like_it(plain, terms, options, expected):
    assert guarded(plain, plain, terms, **{"confidence": 0.6} | options) == expected
