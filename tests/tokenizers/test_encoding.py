"""Every container encodes as its reference does."""

import pytest
import sentencepiece
import tokenizers

from jaxbias.io.hub import DEFAULT_MODEL, model_file
from jaxbias.tokenizers import load_tokenizer
from tests.paths import SHARED
from tests.tokenizers import containers

WHISPER = "openai/whisper-tiny"


@pytest.fixture(params=[300, pytest.param(10_000, marks=pytest.mark.slow)])
def agree(request):
    def check(tokenizer, reference):
        strings = containers.mixed_strings(request.param)
        assert [text for text in strings if tokenizer.encode(text) != reference(text)] == []

    return check


def ids_of(library):
    return lambda text: library.encode(text, add_special_tokens=False).ids


def byte_level_files(folder, library):
    pieces, merges = containers.pieces_and_merges(library)
    texts = containers.ranked_texts(library)[:50257]
    library.save(str(folder / "tokenizer.json"))
    return [
        folder / "tokenizer.json",
        containers.write_gguf(folder / "a.gguf", model="gpt2", pre="gpt-2", tokens=pieces, merges=merges),
        containers.write_tiktoken(folder / "a.tiktoken", texts),
        containers.write_whisper(folder / "a.bin", texts),
    ]


@pytest.mark.parametrize("byte_fallback", [False, True])
@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
def test_sentencepiece_and_its_gguf(tmp_path, agree, model_type, byte_fallback):
    data = containers.sentencepiece_model(model_type, byte_fallback)
    (tmp_path / "a.model").write_bytes(data)
    containers.write_gguf(tmp_path / "a.gguf", **containers.sentencepiece_fields(data))
    for name in ("a.model", "a.gguf"):
        tokenizer = load_tokenizer(tmp_path / name)
        agree(tokenizer, sentencepiece.SentencePieceProcessor(model_proto=data).encode)
        assert tokenizer.is_control(control := tokenizer.piece_to_id("<|en|>"))
        assert control not in tokenizer.encode("<|en|>")
        if byte_fallback:
            assert tokenizer.decode(tokenizer.encode("<|en|> 7 龍 мой")) == "<|en|> 7 龍 мой"


def test_byte_level_containers(tmp_path, agree):
    library = containers.byte_level_library()
    for path in byte_level_files(tmp_path, library):
        tokenizer = load_tokenizer(path)
        agree(tokenizer, ids_of(library))
        assert tokenizer.decode(tokenizer.encode("<|en|> Zoë 龍 мой")) == "<|en|> Zoë 龍 мой"


@pytest.mark.parametrize(
    ("text", "gpt2", "qwen2"),
    [
        (" 747", [" 747"], [" ", "7", "4", "7"]),
        ("i-F", ["i", "-", "F"], ["i", "-F"]),
        ("E'LL", ["E", "'", "LL"], ["E", "'LL"]),
        (".\nN", [".", "\n", "N"], [".\n", "N"]),
    ],
)
def test_pre_tokenizers(tmp_path, text, gpt2, qwen2):
    """With every substring a token, each chunk becomes one token."""
    substrings = {text[start:end].encode() for start in range(len(text)) for end in range(start + 1, len(text) + 1)}
    path = containers.write_tiktoken(tmp_path / "a.tiktoken", sorted(substrings))
    for name, chunks in ((None, gpt2), ("qwen2", qwen2)):
        tokenizer = load_tokenizer(path, pre_tokenizer=name)
        assert [tokenizer.texts[token].decode() for token in tokenizer.encode(text)] == chunks


def test_gguf_cuts_as_qwen2_unless_told(tmp_path):
    path = containers.write_gguf(tmp_path / "a.gguf", model="gpt2", tokens=["4", "2", "42"], merges=["4 2"])
    assert load_tokenizer(path).encode("42") == [0, 1]
    assert load_tokenizer(path, pre_tokenizer="gpt2").encode("42") == [2]


@pytest.mark.shared
@pytest.mark.parametrize("name", ["librispeech-bpe-1000.model", "librispeech-unigram-5000.model"])
def test_real_sentencepiece_and_its_gguf(tmp_path, agree, name):
    data = (SHARED / "tokenizers" / name).read_bytes()
    converted = containers.write_gguf(tmp_path / "a.gguf", **containers.sentencepiece_fields(data))
    for path in (SHARED / "tokenizers" / name, converted):
        agree(load_tokenizer(path), sentencepiece.SentencePieceProcessor(model_proto=data).encode)


@pytest.mark.download
@pytest.mark.parametrize("name", [DEFAULT_MODEL, WHISPER])
def test_hub_tokenizers(agree, name):
    agree(load_tokenizer(name), ids_of(tokenizers.Tokenizer.from_file(str(model_file(name, "tokenizer.json")))))


@pytest.mark.shared
@pytest.mark.download
def test_whisper_in_every_container(tmp_path, agree):
    library = tokenizers.Tokenizer.from_file(str(model_file(WHISPER, "tokenizer.json")))
    _, gguf, _, whisper_cpp = byte_level_files(tmp_path, library)
    for path in (gguf, whisper_cpp, SHARED / "tokenizers" / "multilingual.tiktoken"):
        agree(load_tokenizer(path), ids_of(library))
    assert load_tokenizer(whisper_cpp) == load_tokenizer(WHISPER)


@pytest.mark.torch
@pytest.mark.slow
def test_qwen2_gguf_equals_transformers(tmp_path, agree):
    from transformers import Qwen2Tokenizer

    pieces, merges = containers.pieces_and_merges(containers.byte_level_library())
    reference = Qwen2Tokenizer({p: i for i, p in enumerate(pieces)}, [tuple(merge.split(" ")) for merge in merges])
    path = containers.write_gguf(tmp_path / "a.gguf", model="gpt2", tokens=pieces, merges=merges)
    agree(load_tokenizer(path), lambda text: reference.encode(text, add_special_tokens=False))
