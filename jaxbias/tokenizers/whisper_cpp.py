"""The vocabularies inside whisper.cpp's .bin files, for Whisper and for Parakeet."""

from pathlib import Path

from jaxbias.errors import TokenizerError
from jaxbias.tokenizers.byte_level import from_ranks
from jaxbias.tokenizers.cursor import ByteCursor
from jaxbias.tokenizers.pieces import piece_names
from jaxbias.tokenizers.tokenizer import Tokenizer

_LANGUAGES = (
    "en zh de es ru ko fr ja pt tr pl ca nl ar sv it id hi fi vi he uk el ms cs ro da hu ta no th ur hr bg lt la mi "
    "ml cy sk te fa lv bn sr az sl kn et mk br eu is hy ne mn bs kk sq sw gl mr pa si km sn yo so af oc ka be tg sd "
    "gu am yi lo uz fo ht ps tk nn mt sa lb my bo tl mg as tt haw ln ha ba jw su yue "
)
_TASKS = "translate transcribe startoflm startofprev nospeech notimestamps"
_TIMESTAMPS = 1501
_LAYOUTS = {51864: (50256, 99), 51865: (50257, 99), 51866: (50257, 100)}  # tokens in all: text tokens, languages


def read_whisper_cpp(path: Path, pre_tokenizer: str = "gpt2") -> Tokenizer:
    """The two models share a magic number, so fields that must agree tell their headers apart."""
    with path.open("rb") as file:
        cursor = ByteCursor(file)
        if cursor.take(4, "the header") != b"lmgg":
            raise TokenizerError("it is not a whisper.cpp file; give the model's tokenizer.json instead")
        at = {offset: cursor.number("I", "the header") for offset in range(4, 56, 4)}
        if at[40] == at[48] and at[12] == at[28]:  # mel bands and filter rows; audio and text widths
            cursor.take(4 * at[48] * at[52], "the mel filters")
            return _whisper(_tokens(cursor), at[4], pre_tokenizer)
        at |= {offset: cursor.number("I", "the header") for offset in range(56, 72, 4)}
        if at[24] == at[64] and at[68] == at[32] // 2 + 1:  # mel bands and filter rows; filter columns and FFT size
            cursor.take(4 * at[64] * at[68], "the mel filters")
            cursor.take(4 * cursor.number("I", "the window") + 4 * at[56], "the window and the durations")
            return _parakeet(_tokens(cursor), at[4])
    raise TokenizerError("its header is neither Whisper's nor Parakeet's; give a speech recognition model")


def _tokens(cursor: ByteCursor) -> list[bytes]:
    return cursor.strings(cursor.number("I", "the tokens"), "I", "the tokens")


def _whisper(stored: list[bytes], size: int, pre_tokenizer: str) -> Tokenizer:
    """Converters differ in how many control tokens they store, so these follow from the header's `size` alone."""
    if size not in _LAYOUTS:
        raise TokenizerError(f"its header has {size} tokens, unlike any Whisper; give the model's tokenizer.json")
    text_tokens, languages = _LAYOUTS[size]
    if len(stored) < text_tokens:
        raise TokenizerError(f"it stores {len(stored)} of {text_tokens} tokens; convert the model again")
    names = ["endoftext", "startoftranscript", *_LANGUAGES.split()[:languages], *_TASKS.split()]
    names += [f"{step * 0.02:.2f}" for step in range(_TIMESTAMPS)]
    return from_ranks(stored[:text_tokens], pre_tokenizer, controls=[f"<|{name}|>" for name in names])


def _parakeet(stored: list[bytes], size: int) -> Tokenizer:
    """SentencePiece pieces without their scores. The blank follows them."""
    if len(stored) != size:
        raise TokenizerError(f"it stores {len(stored)} tokens but its header has {size}; convert the model again")
    return Tokenizer.from_pieces(piece_names(stored), blank_id=size)
