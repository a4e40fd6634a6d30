"""Small tokenizers, trained on the spot by their own libraries, and writers for the binary containers."""

import base64
import functools
import io
import json
import random
import struct

import gguf
import sentencepiece
import tokenizers
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from jaxbias.tokenizers.pieces import byte_level_text

FRAGMENTS = [
    *["the", "The", "Valjean", "kubectl", "Wi-Fi", "Node.js", "O'Neil", "WE'LL", "don't", "it's", "I'M", "they've"],
    *["7", "42", "747", "3.14", "2024", "٣", "½", "Zoë", "Zoe\u0308", "naïve", "ﬁn", "Ｆ", "мой", "Сбербанк", "λόγος"],
    *["東京", "北京市", "カタカナ", "ひらがな", "한국어", "हिन्दी", "🙂", ".", ",", "?!", "'", "-", "&", "<", "|"],
    *[" "] * 30,
    *["  ", "   ", "\n", "\r\n", "\t", "\u00a0", "\u3000"],
]


def mixed_strings(count, seed=0):
    rng = random.Random(seed)
    return ["".join(rng.choices(FRAGMENTS, k=rng.randint(0, 12))) for _ in range(count)]


@functools.cache
def sentencepiece_model(model_type, byte_fallback):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(mixed_strings(200, seed=1)),
        model_writer=model,
        model_type=model_type,
        vocab_size=150 + 256 * byte_fallback,
        hard_vocab_limit=False,
        character_coverage=0.99,
        byte_fallback=byte_fallback,
        user_defined_symbols=["<|en|>", "7"],
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


@functools.cache
def byte_level_library():
    library = tokenizers.Tokenizer(tokenizers.models.BPE())
    library.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    library.decoder = tokenizers.decoders.ByteLevel()
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=400, initial_alphabet=alphabet, show_progress=False)
    library.train_from_iterator(mixed_strings(200, seed=1), trainer)
    return library


def pieces_and_merges(library):
    model = json.loads(library.to_str())["model"]
    return sorted(model["vocab"], key=model["vocab"].get), [" ".join(pair) for pair in model["merges"]]


def ranked_texts(library):
    return [byte_level_text(piece) for piece in pieces_and_merges(library)[0]]


def write_gguf(path, **fields):
    writer = gguf.GGUFWriter(path, "test")
    writer.add_array("test.nested", [[1, 2], [3]])
    for key, value in fields.items():
        kind = gguf.GGUFValueType.ARRAY if isinstance(value, bytes) else gguf.GGUFValueType.get_type(value)
        writer.add_key_value(f"tokenizer.ggml.{key}", value, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


def sentencepiece_fields(data):
    """The GGUF keys for a SentencePiece model."""
    model = ModelProto.FromString(data)
    return {
        "model": "unigram" if model.trainer_spec.model_type == model.trainer_spec.UNIGRAM else "bpe",
        "tokens": [piece.piece for piece in model.pieces],
        "scores": [piece.score for piece in model.pieces],
        "token_type": [piece.type for piece in model.pieces],
        "precompiled_charsmap": model.normalizer_spec.precompiled_charsmap,
    }


def write_tiktoken(path, texts):
    path.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(text) or b"=", rank) for rank, text in enumerate(texts)))
    return path


def write_whisper(path, texts, size=51865, stored=50257):
    """`texts`, filled up with empty tokens to the `stored` count."""
    header = struct.pack("<13i", size, 1500, 384, 6, 4, 448, 384, 6, 4, 2, 1, 2, 3) + bytes(4 * 2 * 3)
    path.write_bytes(b"lmgg" + header + _stored([*texts, *[b""] * (stored - len(texts))]))
    return path


def write_parakeet(path, pieces):
    header = struct.pack("<17i", len(pieces), 5000, 1024, 8, 24, 2, 1, 4, 8, 256, 9, 640, 2, 5, 10, 2, 3)
    arrays = bytes(4 * 2 * 3) + struct.pack("<i", 4) + bytes(4 * 4) + bytes(4 * 5)  # filters, window, durations
    path.write_bytes(b"lmgg" + header + arrays + _stored([piece.encode() for piece in pieces]))
    return path


def _stored(texts):
    return struct.pack("<i", len(texts)) + b"".join(struct.pack("<I", len(text)) + text for text in texts)
