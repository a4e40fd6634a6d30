"""Speaks the sentences of tools/data, as training and test data for the guard's judge.

    apt-get install espeak-ng flite && pip install piper-tts scipy soundfile
    python tools/synthesise.py OUT

OUT gets the folders `synthetic`, `neighbours` and `neighbours-held-out`, each with audio/*.flac and manifest.jsonl, and
the first with terms.csv. Clips that are there already are kept, so after a sentence was added or dropped, a second run
is quick. The terms of a test set are refused, to keep that set unseen.
"""

import argparse
import csv
import dataclasses
import functools
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

DATA = Path(__file__).parent / "data"
TEST_TERMS = Path(__file__).parents[2] / "shared" / "jargon" / "terms.txt"
RATE = 16_000
VOICES = {"en_US-john-medium": 0.68, "en_US-ljspeech-medium": 0.16, "en_GB-cori-high": 0.16}  # with their shares
PROGRAMS = {  # further voices, each a command that speaks its standard input into a file
    "espeak-us": "espeak-ng -v en-us -s 155 -w",
    "espeak-gb": "espeak-ng -v en-gb -s 155 -w",
    **{f"flite-{name}": f"flite -voice {name} -o" for name in ("kal16", "awb", "rms", "slt")},
}
NEIGHBOURS = {  # the voices of each set; half of those of the test set are never trained on
    "neighbours": [*VOICES, "espeak-us", "flite-kal16", "flite-awb"],
    "neighbours-held-out": [*VOICES, "espeak-gb", "flite-rms", "flite-slt"],
}

_MENTION = re.compile(r"\{(.+?)\}('s|s)?")
_SAID = re.compile(r"\{([^|}]+)\|?(.*?)\}")  # as it is written, and perhaps as it is spoken
_PLACEHOLDER = re.compile("z?ˈuːbuːzˌuːb")  # "Zooboozoob" or "Ooboozoob"
_VOWEL = "[ˈˌ]?[aeiouæɑɒɔəɛɜɪʊʌ]"

# The data has American phonemes, but all three voices were trained on espeak's British ones. There, an American voice
# learnt to add an r to ɑː and to a final ə, so it gets other signs where no r is meant.
_ACCENTS = {
    "en_US": {"æ": "a", "oʊ": "əʊ", r"ə\b": "ɐ", "ɚɹ?": "əɹ", "ɑː(?!ɹ)": "ɒ"},
    "en_GB": {"æ": "a", "oʊ": "əʊ", "ɚ": "ə", f"(?<=[ɛɪʊ])ɹ(?!{_VOWEL})": "ə", f"ɹ(?!{_VOWEL})": ""},
}


@dataclasses.dataclass(frozen=True)
class ListedTerm:
    """A row of terms.tsv. `spoken` is a respelling, phonemes between slashes, or empty to speak it as written."""

    domain: str
    written: str
    spoken: str
    readings: str


@dataclasses.dataclass(frozen=True)
class Script:
    """A row of sentences.tsv. `text` has its terms in braces, and `resembles` names the term that a trap is set for."""

    domain: str
    resembles: str
    text: str

    @property
    def written(self) -> str:
        return _MENTION.sub(r"\1\2", self.text)

    @property
    def terms(self) -> list[str]:
        return [term for term, _ in _MENTION.findall(self.text)]

    @property
    def mentions(self) -> list[str]:
        return [term + ending for term, ending in _MENTION.findall(self.text)]

    @property
    def name(self) -> str:
        return clip_name(self.written)


def clip_name(text: str) -> str:
    """A clip's name and seed, which do not change when other rows come or go."""
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def rows_of(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((DATA / f"{name}.tsv").read_text("utf-8").splitlines(), delimiter="\t"))


def read_data() -> tuple[dict[str, ListedTerm], list[Script]]:
    """The terms by their lower-case forms, and the sentences."""
    terms = {row["written"].lower(): ListedTerm(**row) for row in rows_of("terms")}
    return terms, [Script(**row) for row in rows_of("sentences")]


def held_out_in(texts: list[str], held_out: list[str]) -> list[str]:
    """Those of the `held_out` terms that stand in one of `texts`, in any case, bare or with an ending."""
    whole = "\n".join(texts)
    return [term for term in held_out if re.search(rf"(?<!\w){re.escape(term)}s?(?!\w)", whole, re.IGNORECASE)]


def phonemes(script: Script, terms: dict[str, ListedTerm], voice: Any, locale: str) -> list[str]:
    """The phonemes of each sentence of `script`.

    A term that is given in phonemes goes through espeak as a nonsense word, so that the words around it keep the forms
    that they have in running speech.
    """
    given = []

    def respell(mention: re.Match[str]) -> str:
        term, ending = terms[mention[1].lower()], mention[2]
        if not term.spoken.startswith("/"):
            return (term.spoken or term.written) + ("'s" if ending else "")
        sounds = term.spoken.strip("/")
        for pattern, replacement in _ACCENTS[locale].items():
            sounds = re.sub(pattern, replacement, sounds)
        if ending:
            sounds += "ɪz" if sounds[-1] in "szʃʒ" else "s" if sounds[-1] in "ptkfθ" else "z"
        given.append(sounds)
        return "Ooboozoob" if re.match(_VOWEL, sounds) else "Zooboozoob"

    sentences = ["".join(sentence) for sentence in voice.phonemize(_MENTION.sub(respell, script.text))]
    sentences = [_PLACEHOLDER.sub(lambda _: given.pop(0), sentence) for sentence in sentences]
    if given:
        raise ValueError(f"espeak did not speak the placeholders as expected in {script.text!r}: {sentences}")
    return sentences


def speak(sentences: list[str], voice: Any, rng: np.random.Generator) -> np.ndarray:
    """float32[samples] at RATE, at a random speed and pitch. Resampling moves the formants too, as in another voice."""
    from piper import SynthesisConfig
    from scipy.signal import resample_poly

    pitch, speed = rng.uniform(0.9, 1.14), rng.uniform(0.88, 1.15)
    config = SynthesisConfig(length_scale=pitch / speed, noise_scale=rng.uniform(0.4, 0.7), noise_w_scale=0.7)

    def pause() -> np.ndarray:
        return np.zeros(int(rng.uniform(0.1, 0.3) * voice.config.sample_rate))

    parts = [pause()]
    for sentence in sentences:
        parts += [voice.phoneme_ids_to_audio(voice.phonemes_to_ids(list(sentence)), config), pause()]
    return resample_poly(np.concatenate(parts), RATE // 100, round(voice.config.sample_rate * pitch / 100))


def speak_by_program(text: str, command: str) -> np.ndarray:
    """float32[samples] at RATE."""
    import soundfile
    from scipy.signal import resample_poly

    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        subprocess.run([*command.split(), file.name], input=text.encode(), check=True)
        samples, rate = soundfile.read(file.name)
    return resample_poly(np.pad(samples, rate // 5), RATE, rate)


def degrade(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Adds noise to a third of the clips, cuts a fifth to the telephone band, and varies the level of all."""
    from scipy import signal

    if rng.random() < 1 / 3:
        noise = signal.lfilter([1.0], [1.0, -rng.uniform(0.0, 0.95)], rng.normal(size=len(samples)))
        samples = samples + noise * samples.std() / noise.std() * 10 ** (-rng.uniform(14, 30) / 20)
    if rng.random() < 1 / 5:
        samples = signal.sosfilt(signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), samples)
    return samples * rng.uniform(0.2, 0.9) / np.abs(samples).max()


@functools.cache
def load_voice(name: str) -> Any:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice

    locale, speaker, quality = name.split("-")
    stem = f"{locale[:2]}/{locale}/{speaker}/{quality}/{name}.onnx"
    model, config = (hf_hub_download("rhasspy/piper-voices", stem + suffix) for suffix in ("", ".json"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Further threads spend more time waiting than they save on clips this short.
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return PiperVoice(session=session, config=PiperConfig.from_dict(json.loads(Path(config).read_text("utf-8"))))


def make_row(script: Script, terms: dict[str, ListedTerm], out: Path) -> dict[str, Any]:
    """The manifest's row for `script`, whose clip is made unless it is there."""
    import soundfile

    rng = np.random.default_rng(int(script.name, 16))
    voice_name = str(rng.choice(list(VOICES), p=list(VOICES.values())))
    path = f"audio/{script.name}.flac"
    if not (out / path).exists():
        voice = load_voice(voice_name)
        sentences = phonemes(script, terms, voice, locale=voice_name.split("-")[0])
        soundfile.write(out / path, degrade(speak(sentences, voice, rng), rng), RATE)
    return {
        "audio_filepath": path,
        "duration": round(soundfile.info(out / path).duration, 3),
        "text": script.written,
        "mentions": script.mentions,
        "mentioned_terms": [terms[term.lower()].written for term in script.terms],
        "trap": bool(script.resembles),
        "resembles": script.resembles or None,
        "voice": voice_name,
        "domain": script.domain,
    }


def make_neighbour_row(given: dict[str, str], voices: list[str], out: Path) -> dict[str, Any]:
    """The manifest's row for a sentence with a near neighbour, whose clip is made unless it is there."""
    import soundfile

    written, spoken = _SAID.sub(r"\1", given["text"]), _SAID.sub(lambda said: said[2] or said[1], given["text"])
    rng = np.random.default_rng(int(clip_name(written), 16))
    name, path = str(rng.choice(voices)), f"audio/{clip_name(written)}.flac"
    if not (out / path).exists():
        if name in PROGRAMS:
            samples = speak_by_program(spoken, PROGRAMS[name])
        else:
            samples = speak(list(map("".join, load_voice(name).phonemize(spoken))), load_voice(name), rng)
        soundfile.write(out / path, degrade(samples, rng), RATE)
    return {
        "audio_filepath": path,
        "duration": round(soundfile.info(out / path).duration, 3),
        "text": written,
        "said": _SAID.search(given["text"])[1],
        "neighbour": given["neighbour"],
        "kind": given["kind"],
        "voice": name,
    }


def write_manifest(rows: list[dict[str, Any]], out: Path) -> None:
    (out / "manifest.jsonl").write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    print(f"{out.name}: {len(rows)} clips, {sum(row['duration'] for row in rows) / 60:.1f} minutes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="the folder to write to")
    parser.add_argument("--held-out", type=Path, default=TEST_TERMS, help="a test set's terms, one a line, if present")
    args = parser.parse_args()

    terms, scripts = read_data()
    held_out = args.held_out.read_text("utf-8-sig").splitlines() if args.held_out.exists() else []
    texts = [*terms, *(script.written for script in scripts)]
    texts += [cell for name in NEIGHBOURS for row in rows_of(name) for cell in (row["neighbour"], row["text"])]
    if overlap := held_out_in(texts, list(filter(None, map(str.strip, held_out)))):
        sys.exit(f"{args.held_out} is for testing only; take these out of {DATA}: {', '.join(overlap)}")

    for name in "synthetic", *NEIGHBOURS:
        (args.out / name / "audio").mkdir(parents=True, exist_ok=True)
    for name, voices in NEIGHBOURS.items():
        write_manifest([make_neighbour_row(row, voices, args.out / name) for row in rows_of(name)], args.out / name)
    out = args.out / "synthetic"
    write_manifest([make_row(script, terms, out) for script in scripts], out)
    with (out / "terms.csv").open("w", encoding="utf-8", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(["written", "readings", "domain"])
        sheet.writerows([term.written, term.readings, term.domain] for term in terms.values())


if __name__ == "__main__":
    main()
