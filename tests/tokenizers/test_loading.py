import io
import itertools
import json
import pickle
import random
import tarfile

import pytest
import tokenizers

from jaxbias.errors import InputError, TokenizerError
from jaxbias.io.hub import DEFAULT_MODEL
from jaxbias.tokenizers import Tokenizer, load_tokenizer
from tests.paths import SHARED
from tests.tokenizers import containers
from tests.tokenizers.containers import write_gguf


@pytest.mark.parametrize(
    ("pieces", "texts"),
    [
        (
            ["<unk>", "▁the", "<0xE5>", "|", "Ġa", "<|en|>", "<"],
            [b"", b" the", b"\xe5", b"|", "Ġa".encode(), b"", b"<"],
        ),
        (["[PAD]", "</s>", "|", "A"], [b"", b"", b" ", b"A"]),
        (["Ġthe", "Ã", "©", "|"], [b" the", b"\xc3", b"\xa9", b"|"]),
    ],
)
def test_pieces_in_each_convention(pieces, texts):
    assert list(Tokenizer.from_pieces(pieces).texts) == texts


def test_pieces_decode_but_do_not_encode():
    tokenizer = Tokenizer.from_pieces(["▁a", "<0xC3>", "<0xA9>"], blank_id=3)
    assert (len(tokenizer), tokenizer.blank_id, tokenizer.can_encode) == (4, 3, False)
    assert tokenizer.decode([0, 1, 3, 2, 0]) == "aé a"
    assert (tokenizer.id_to_piece(1), tokenizer.piece_to_id("▁a"), tokenizer.piece_to_id("b")) == ("<0xC3>", 0, None)
    with pytest.raises(TokenizerError, match="use the spelling rule"):
        tokenizer.encode("a")
    with pytest.raises(TokenizerError, match="no token -1; give an id from 0 to 3"):
        tokenizer.decode([0, -1])


@pytest.mark.parametrize(
    ("pieces", "blank_id", "message"),
    [([], None, "no pieces"), (["a", 1], None, "piece 1 is 1"), (["a"], 2, "blank_id is 2"), (["a"], -1, "is -1")],
)
def test_bad_pieces(pieces, blank_id, message):
    with pytest.raises(TokenizerError, match=message):
        Tokenizer.from_pieces(pieces, blank_id=blank_id)


def unigram_library():
    pieces = ["<unk>", "<|en|>", "▁", "<", "|", "e", "n", ">"]
    library = tokenizers.Tokenizer(tokenizers.models.Unigram([(piece, -1.0) for piece in pieces], unk_id=0))
    library.add_tokens(["<|en|>", "<|0.00|>", "7"])
    library.add_special_tokens(["!stop"])
    return library


def test_added_tokens_are_control_by_name_or_flag_but_digits_are_text(tmp_path):
    unigram_library().save(str(tmp_path / "tokenizer.json"))
    tokenizer = load_tokenizer(tmp_path)
    controls = [piece for token, piece in enumerate(tokenizer.pieces) if tokenizer.is_control(token)]
    assert controls == ["<unk>", "<|en|>", "<|0.00|>", "!stop"]
    assert tokenizer.decode(tokenizer.encode("<|en|>7")) == "<|en|>7"


@pytest.mark.parametrize(
    ("config", "given", "blank_id"),
    [
        ({"blank_token_id": 3, "pad_token_id": 0}, None, 3),
        ({"architectures": ["Wav2Vec2ForCTC"], "pad_token_id": 0}, None, 0),
        ({"architectures": ["WhisperForConditionalGeneration"], "pad_token_id": 0}, None, None),
        ({"blank_token_id": 3}, 0, 0),
    ],
)
def test_a_folder_takes_its_blank_from_the_config(tmp_path, config, given, blank_id):
    (tmp_path / "vocab.json").write_text(json.dumps({"A": 2, "<pad>": 0, "|": 1}))
    (tmp_path / "config.json").write_text(json.dumps(config))
    tokenizer = load_tokenizer(tmp_path, blank_id=given)
    assert (tokenizer.blank_id, tokenizer.decode([2, 0, 1, 2])) == (blank_id, "A A")


def test_gguf_types_and_special_ids(tmp_path):
    tokens = ["start", "end", "?", "Ġa", "é b", "spare", "gap"]
    fields = {"bos_token_id": 0, "eos_token_id": 1, "unknown_token_id": 2, "blank_token_id": 6}
    path = write_gguf(tmp_path / "a.gguf", model="gpt2", tokens=tokens, token_type=[1, 1, 1, 1, 4, 5, 1], **fields)
    tokenizer = load_tokenizer(path)
    assert tokenizer.texts == (b"", b"", b"", b" a", "é b".encode(), b"", b"")
    assert (tokenizer.blank_id, tokenizer.can_encode) == (6, False)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"tokens": None}, "no tokenizer.ggml.tokens"),
        ({"model": None}, "no tokenizer.ggml.model"),
        ({"tokens": [1, 2]}, "tokens has the type integer array, not string array"),
        ({"scores": [0.0]}, "3 tokens but 1 of scores"),
        ({"token_type": [1, 1, 9]}, "token type 9"),
        ({"model": "rwkv"}, "its model is 'rwkv'"),
        ({"eos_token_id": 3}, "eos_token_id is 3"),
        ({"merges": ["b a"]}, "merge 0, 'b a'"),
        ({"merges": ["a b"], "pre": "tekken"}, "'tekken'.*--pre-tokenizer"),
        ({"model": "unigram", "tokens": ["<unk>", "a", "a"]}, "SentencePiece refuses"),
        ({"model": "unigram", "precompiled_charsmap": [300]}, "precompiled_charsmap"),
    ],
)
def test_bad_gguf(tmp_path, fields, message):
    fields = {"model": "gpt2", "tokens": ["a", "b", "ab"]} | fields
    path = write_gguf(tmp_path / "a.gguf", **{key: value for key, value in fields.items() if value is not None})
    with pytest.raises(TokenizerError, match=rf"a\.gguf: .*{message}"):
        load_tokenizer(path)


@pytest.mark.parametrize(
    ("size", "stored", "end", "translate", "first_time"),
    [
        (51864, 50256, 50256, 50357, 50363),
        (51864, 50257, 50256, 50357, 50363),
        (51865, 50257, 50257, 50358, 50364),
        (51866, 50257, 50257, 50359, 50365),
    ],
)
def test_whisper_control_tokens_follow_from_the_header(tmp_path, size, stored, end, translate, first_time):
    tokenizer = load_tokenizer(containers.write_whisper(tmp_path / "a.bin", [b" a"], size, stored))
    names = ["<|endoftext|>", "<|ru|>", "<|translate|>", "<|0.00|>", "<|30.00|>"]
    assert [tokenizer.piece_to_id(name) for name in names] == [end, end + 6, translate, first_time, size - 1]
    assert tokenizer.decode(range(len(tokenizer))) == "a"
    with pytest.raises(TokenizerError, match="needs the byte 0x62"):
        tokenizer.encode("b")


def test_parakeet_bin_appends_its_blank(tmp_path):
    tokenizer = load_tokenizer(containers.write_parakeet(tmp_path / "a.bin", ["<unk>", "▁é"]))
    assert (tokenizer.texts, tokenizer.blank_id) == ((b"", " é".encode(), b""), 2)


@pytest.mark.shared
@pytest.mark.parametrize(("name", "size"), [("tiny", 51865), ("tiny.en", 51864), ("parakeet-tdt", 0)])
def test_whisper_cpp_files(name, size):
    tokenizer = load_tokenizer(SHARED / "tokenizers" / f"for-tests-ggml-{name}.bin")
    assert len(tokenizer) == (size or tokenizer.blank_id + 1)
    if size:
        assert [tokenizer.texts[token] for token in tokenizer.encode(" the world")] == [b" the", b" world"]


@pytest.mark.download
def test_control_tokens_of_hub_models():
    parakeet, whisper = load_tokenizer(DEFAULT_MODEL), load_tokenizer("openai/whisper-tiny")
    assert (len(parakeet), parakeet.blank_id, parakeet.decode(range(244))) == (8193, 8192, "0123456789")
    assert [token for token in range(len(whisper)) if whisper.is_control(token)] == list(range(50256, 51865))


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.json", None, {}, "No such file"),
        ("a.txt", b"a", {}, "does not tell the container"),
        ("a.json", b"{", {}, "not valid JSON"),
        ("a.json", b'{"a": 0, "b": 2}', {}, "no piece has the id 1"),
        ("a.json", b'{"model": {"type": "BPE"}}', {}, "does not describe a tokenizer"),
        ("a.json", b'{"a": 0}', {"pre_tokenizer": "gpt2"}, "leave the pre-tokenizer out"),
        ("a.model", b"", {}, "not a SentencePiece model"),
        ("a.bin", b"PK\3\4", {}, "not a whisper.cpp file"),
        ("a.bin", b"lmgg" + bytes(range(99)), {}, "neither Whisper's nor Parakeet's"),
        ("a.gguf", b"GGUF\1\0\0\0", {}, "version is 1"),
        ("a.gguf", b"GGUF\3\0\0\0" + bytes(8) + b"\xff" * 8, {}, "cut short in the metadata"),
        ("a.tiktoken", b"YQ== 0\nYg== 2\n", {}, "line 2 does not have the rank 1"),
        ("a.tiktoken", b"YQ== 0\n!? 1\n", {}, "line 2 is not a base64 token"),
        ("a.tiktoken", b"YQ== 0\n", {"pre_tokenizer": "bert"}, "give gpt2 or qwen2"),
    ],
)
def test_bad_files_are_named(tmp_path, name, content, options, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(TokenizerError, match=f"{name}.*{message}"):
        load_tokenizer(tmp_path / name, **options)


@pytest.mark.parametrize("config", [b"tokenizer: abc", b"tokenizer: [1]", b"tokenizer: {model_path: 7}", b"- 1", b"{"])
def test_a_nemo_file_with_a_strange_configuration_is_named(tmp_path, config):
    member = tarfile.TarInfo("model_config.yaml")
    member.size = len(config)
    with tarfile.open(tmp_path / "a.nemo", "w") as archive:
        archive.addfile(member, io.BytesIO(config))
    with pytest.raises(InputError, match=r"a\.nemo"):
        load_tokenizer(tmp_path / "a.nemo")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """One small file of each container."""
    folder = tmp_path_factory.mktemp("samples")
    data = containers.sentencepiece_model("unigram", True)
    fields = containers.sentencepiece_fields(data)
    pieces, merges = containers.pieces_and_merges(containers.byte_level_library())
    (folder / "unigram.model").write_bytes(data)
    containers.byte_level_library().save(str(folder / "bytes.json"), pretty=False)
    library = unigram_library()
    library.normalizer = tokenizers.normalizers.Precompiled(fields["precompiled_charsmap"])
    library.save(str(folder / "unigram.json"), pretty=False)
    write_gguf(folder / "unigram.gguf", **fields)
    write_gguf(folder / "bytes.gguf", model="gpt2", tokens=pieces, merges=merges)
    containers.write_tiktoken(folder / "bytes.tiktoken", containers.ranked_texts(containers.byte_level_library()))
    containers.write_parakeet(folder / "parakeet.bin", fields["tokens"])
    containers.write_whisper(folder / "whisper.bin", containers.ranked_texts(containers.byte_level_library()))
    return sorted(folder.iterdir())


def test_tokenizers_pickle_for_worker_processes(samples):
    for tokenizer in map(load_tokenizer, samples):
        copy = pickle.loads(pickle.dumps(tokenizer))
        assert copy == tokenizer
        assert not tokenizer.can_encode or copy.encode("<|en|>7") == tokenizer.encode("<|en|>7")


def test_truncated_files_are_refused(samples, tmp_path):
    for sample in [sample for sample in samples if sample.suffix != ".tiktoken"]:  # whose length is not stored
        data = sample.read_bytes()
        for size in (0, 3, 30, len(data) // 2, len(data) - 1):
            (tmp_path / sample.name).write_bytes(data[:size])
            with pytest.raises(TokenizerError, match=r"cut short|not valid JSON"):
                load_tokenizer(tmp_path / sample.name)


def is_refused(path):
    try:
        tokenizer = load_tokenizer(path)
        tokenizer.decode(tokenizer.encode("The 42 Zoë ﬁn 東京"))
    except TokenizerError:
        return True
    return False


@pytest.mark.parametrize("rounds", [200, pytest.param(3000, marks=pytest.mark.slow)])
def test_damaged_files_raise_only_tokenizer_errors(samples, tmp_path, rounds):
    rng = random.Random(0)
    refused = 0
    for sample in rng.choices(samples, [0.1 if path.stem == "whisper" else 1 for path in samples], k=rounds):
        data = bytearray(sample.read_bytes())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(min(len(data), rng.choice([100, 10_000, 10**6])))
            data[at : at + rng.choice([0, 1, 1, 1, 4])] = rng.choice([b"\0", b"\xff", b"9", b"", rng.randbytes(1)])
        (tmp_path / sample.name).write_bytes(data)
        refused += is_refused(tmp_path / sample.name)
    assert 0 < refused < rounds


def test_json_values_of_other_types_raise_only_tokenizer_errors(samples, tmp_path):
    refused = []
    for sample in [sample for sample in samples if sample.suffix == ".json"]:
        whole = json.loads(sample.read_bytes())
        for part in filter(None, [whole, whole["model"], whole["normalizer"], *whole["added_tokens"][:1]]):
            for (key, kept), value in itertools.product(list(part.items()), ["", "##", "AAAA", None, 99, True, [], {}]):
                part[key] = value
                (tmp_path / "a.json").write_text(json.dumps(whole))
                part[key] = kept
                refused.append(is_refused(tmp_path / "a.json"))
    assert 0 < sum(refused) < len(refused)
