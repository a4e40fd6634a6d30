"""A character whose bytes lie in several tokens is matched, and printed, whole."""

import numpy as np
import pytest

from jaxbias import compile_vocabulary, decode_batch, load_tokenizer
from tests.paths import SHARED
from tests.tokenizers import containers

SLOTS = 24  # for the tokens of a word
CASES = [  # a term, and what the model prefers to it
    ("森鷗外", "森欧外"),
    ("ヴァイオリン", "バイオリン"),
    ("Ґалаґан", "Галаган"),
    ("Þórðarson", "Thordarson"),
    ("Ōtomo", "Automo"),
]


@pytest.fixture(scope="module", params=["byte fallback", pytest.param("whisper", marks=pytest.mark.shared)])
def tokenizer(request, tmp_path_factory):
    path = SHARED / "tokenizers" / "multilingual.tiktoken"
    if request.param == "byte fallback":
        path = tmp_path_factory.mktemp("tokenizer") / "a.model"
        path.write_bytes(containers.sentencepiece_model("bpe", True))
    return load_tokenizer(path, blank_id=len(load_tokenizer(path)))


def logits_between(tokenizer, term, likelier):
    """CTC logits [T, V] for "the WORD don't", which narrowly prefer `likelier` to `term` at each token of the word."""
    before, after = tokenizer.encode(" the"), tokenizer.encode(" don't")
    logits = np.full((2 * (len(before) + SLOTS + len(after)), len(tokenizer)), -100, np.float32)
    logits[1::2, tokenizer.blank_id] = 0
    for word, score in ((term, -0.2), (likelier, 0)):
        ids = tokenizer.encode(" " + word)
        padded = [*before, *[tokenizer.blank_id] * (SLOTS - len(ids)), *ids, *after]
        logits[np.arange(0, len(logits), 2), padded] = score
    return logits


@pytest.mark.parametrize("rule", ["spelling", "token"])
def test_the_term_wins_and_is_printed_whole(tokenizer, rule):
    terms, likelier = zip(*CASES, strict=True)
    for term in terms:
        assert any("\ufffd" in tokenizer.decode([token]) for token in tokenizer.encode(" " + term))
    logits = np.stack([logits_between(tokenizer, *case) for case in CASES])
    results = decode_batch(logits, compile_vocabulary(terms, tokenizer, rule=rule), beam_size=4, threshold=0.15)
    assert [result.plain_text for result in results] == [f"the {word} don't" for word in likelier]
    assert [result.text for result in results] == [f"the {term} don't" for term in terms]
    for result, term in zip(results, terms, strict=True):
        assert "".join(word.text for word in result.words) == result.text.replace(" ", "")
        assert {edit.term for edit in result.edits} == {term}
