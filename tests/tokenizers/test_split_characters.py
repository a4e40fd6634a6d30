"""A character whose bytes lie in several tokens is matched, and printed, whole."""

import numpy as np
import pytest

from jaxbias import compile_vocabulary, decode_batch, load_tokenizer
from tests.paths import SHARED
from tests.tokenizers import containers

FRAMES = 96
CASES = [  # a term, and what the model prefers to it
    ("髙橋", "高橋"),
    ("ヴァイオリン", "バイオリン"),
    ("Ґалаґан", "Галаган"),
    ("Þórðarson", "Thordarson"),
    ("Đặng Thùy", "Dong Twee"),
]


@pytest.fixture(scope="module", params=["byte fallback", pytest.param("whisper", marks=pytest.mark.shared)])
def tokenizer(request, tmp_path_factory):
    path = SHARED / "tokenizers" / "multilingual.tiktoken"
    if request.param == "byte fallback":
        path = tmp_path_factory.mktemp("tokenizer") / "a.model"
        path.write_bytes(containers.sentencepiece_model("bpe", True))
    return load_tokenizer(path, blank_id=len(load_tokenizer(path)))


def spoken(tokenizer, word):
    """The ids of a sentence with `word` in it."""
    return tokenizer.encode(f" the {word} it's")


def logits_between(tokenizer, likelier, other):
    """CTC logits [T, V] that narrowly prefer one sequence of ids to the other at each step where they differ."""
    logits = np.full((FRAMES, len(tokenizer)), -100, np.float32)
    logits[1::2, tokenizer.blank_id] = 0
    for ids, score in ((other, -0.2), (likelier, 0)):
        padded = [*ids[:-2], *[tokenizer.blank_id] * (FRAMES // 2 - len(ids)), *ids[-2:]]
        logits[np.arange(0, FRAMES, 2), padded] = score
    return logits


@pytest.mark.parametrize("rule", ["spelling", "token"])
def test_the_term_wins_and_is_printed_whole(tokenizer, rule):
    terms, wrong = zip(*CASES, strict=True)
    for term in terms:
        assert "\ufffd" in "".join(tokenizer.decode([token]) for token in spoken(tokenizer, term))
    logits = np.stack([logits_between(tokenizer, *(spoken(tokenizer, word) for word in case[::-1])) for case in CASES])
    results = decode_batch(logits, compile_vocabulary(terms, tokenizer, rule=rule), beam_size=4)
    assert [result.plain_text for result in results] == [f"the {word} it's" for word in wrong]
    assert [result.text for result in results] == [f"the {term} it's" for term in terms]
    for result, term in zip(results, terms, strict=True):
        assert "".join(word.text for word in result.words) == result.text.replace(" ", "")
        assert {edit.term for edit in result.edits} == {term}
