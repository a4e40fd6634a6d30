"""Trains checkpoints/sounds. From the repository's root: python -m tools.train_sounds PATH/TO/cmudict.dict

The words are wordfreq's. CMUdict teaches the English ones that it has, and the library of eSpeak NG all others. Neither
teacher is needed once the model is trained. Letters are aligned with phonemes first, so each letter has a target.
"""

import argparse
import collections
import ctypes
import ctypes.util
import dataclasses
import gzip
import itertools
import json
import re
import string
import zlib
from pathlib import Path

import jax
import numpy as np
import optax
import regex
import safetensors.numpy
import wordfreq
from rapidfuzz.distance import Levenshtein

from jaxbias.io.bundled import bundled
from jaxbias.vocabulary.sounds.network import REACH, VERSION, SoundModel, logits, windows
from jaxbias.vocabulary.sounds.parts import EDGES
from jaxbias.vocabulary.sounds.phonemes import PHONEMES, similarity, single

# How many words of each language are learnt. wordfreq has none of Estonian or Maltese.
WORDS = {"en": 170_000} | dict.fromkeys(["de", "es", "ru", "cs", "nl", "fr", "it", "pl", "pt"], 24_000)
WORDS |= dict.fromkeys(["bg", "da", "el", "fi", "hr", "hu", "lt", "lv", "ro", "sk", "sl", "sv", "uk"], 10_000)
SHARES = {"en": 0.62} | {language: count / 900_000 for language, count in WORDS.items() if language != "en"}
SCRIPTS = {"bg": "Cyrillic", "ru": "Cyrillic", "uk": "Cyrillic", "el": "Greek"}
SYMBOLS = "+#&@%/="
EMBEDDING, FIRST, SECOND, CHUNKS = 16, 288, 192, 112
BATCH = 1024
FAR = 0.7  # a word that CMUdict lacks enters the lexicon if eSpeak NG and the model are less alike than this

# Each of our phonemes, or pairs of them, and what the teachers write for it. Other marks are dropped.
FROM_IPA = {
    "p": "p", "b": "b β", "t": "t ʈ c", "d": "d ɖ ɟ", "k": "k q", "g": "g ɡ ɣ", "f": "f ɸ", "v": "v ʋ", "T": "θ",
    "D": "ð", "s": "s", "z": "z", "S": "ʃ ʂ ɕ", "Z": "ʒ ʐ ʑ", "C": "tʃ tɕ tʂ", "J": "dʒ dʑ dʐ", "x": "x ç χ",
    "h": "h ɦ", "m": "m ɱ", "n": "n ɳ ̃", "nj": "ɲ", "N": "ŋ", "l": "l ɫ ɭ ɬ", "lj": "ʎ", "r": "r ɹ ɾ ʁ ʀ ɽ ɻ",
    "rZ": "r̝", "j": "j ʝ", "w": "w ʍ ɥ", "i": "i", "I": "ɪ ɨ ᵻ", "e": "e ɛ ε", "E": "eɪ ɛɪ", "a": "a æ ɐ",
    "A": "ɑ ɒ", "o": "o ɔ oʊ əʊ", "u": "u ʊ ɯ", "y": "y ʏ ʉ ø œ ɵ ɶ", "@": "ə ʌ ɜ ɘ ɤ", "@r": "ɚ ɝ", "Y": "aɪ ɑɪ",
    "W": "aʊ ʌʊ ɑʊ",
}  # fmt: skip
# Where the sounds of one language group otherwise. The English ones follow CMUdict.
OWN_IPA = {
    "en": {"ɾ": "t", "ʔ": "t", "ɐ": "@", "ɜ": "@r", "ɔ": "A", "ɔɹ": "or", "ɔɪ": "oI", "n̩": "@n", "̃": ""},
    "de": {"ɜ": "@r", "ɑ": "a"},
    "el": {"c": "k", "ɟ": "g"},
    "es": {"ð": "d"},
    "nl": {"ɣ": "x", "ɑ": "a"},
    "ru": {"ɑ": "a", "ʌ": "a", "y": "I"},
}
FROM_ARPABET = {
    "AA": "A", "AE": "a", "AH": "@", "AO": "A", "AW": "W", "AY": "Y", "CH": "C", "DH": "D", "EH": "e", "ER": "@r",
    "EY": "E", "HH": "h", "IH": "I", "IY": "i", "JH": "J", "NG": "N", "OW": "o", "OY": "oI", "SH": "S", "TH": "T",
    "UH": "u", "UW": "u", "Y": "j", "ZH": "Z",
}  # fmt: skip

Lexicon = dict[str, str]
Weights = dict[str, jax.Array]


class Espeak:
    """The library holds one voice at a time, so only the newest instance may be used."""

    library: ctypes.CDLL | None = None

    def __init__(self, language: str) -> None:
        if Espeak.library is None:
            Espeak.library = ctypes.CDLL(ctypes.util.find_library("espeak-ng"))
            Espeak.library.espeak_Initialize(2, 0, None, 0)  # no sound is played
            Espeak.library.espeak_TextToPhonemes.restype = ctypes.c_char_p
        Espeak.library.espeak_SetVoiceByName({"en": "en-us"}.get(language, language).encode())
        self._ours = {ipa: ours for ours, all_ipa in FROM_IPA.items() for ipa in all_ipa.split()}
        self._ours |= OWN_IPA.get(language, {})
        self._find = re.compile("|".join(sorted(self._ours, key=len, reverse=True))).findall

    def say(self, text: str) -> str:
        utf8, ipa_parted_by_bars = 1, 2 | ord("|") << 8
        pointer = ctypes.byref(ctypes.c_char_p(text.encode()))
        ipa = self.library.espeak_TextToPhonemes(pointer, utf8, ipa_parted_by_bars).decode()
        ipa = re.sub(r"\(.*?\)|[ː͡]", "", ipa)  # a change of language, a length and a tie
        return single("".join(map(self._ours.__getitem__, self._find(ipa))))


def read_cmudict(path: Path) -> Lexicon:
    """The first pronunciation of each plain word."""
    lexicon = {}
    for line in path.read_text("utf-8").splitlines():
        word, *phones = re.sub(r"(?<=[A-Z])\d|#.*", "", line).replace(" AO R", " OW R").split()
        if re.fullmatch("[a-z][a-z']*", word):
            lexicon[word] = single("".join(FROM_ARPABET.get(phone, phone.lower()) for phone in phones))
    return lexicon


def words_of(language: str) -> tuple[str, list[str]]:
    """The alphabet, and the words that are written in it, from common to rare."""
    in_script = regex.compile(rf"\p{{{SCRIPTS.get(language, 'Latin')}}}[\p{{{SCRIPTS.get(language, 'Latin')}}}']+")
    bands = wordfreq.get_frequency_list({"hr": "sh"}.get(language, language))
    words = list(filter(in_script.fullmatch, itertools.islice(itertools.chain(*bands), 8 * WORDS[language])))
    counts = collections.Counter("".join(words) if language != "en" else "")
    letters = {letter for letter, count in counts.items() if count > len(words) / 2000}
    letters |= set() if language in SCRIPTS else set(string.ascii_lowercase + "'")
    return " " + "".join(sorted(letters)), list(filter(letters.issuperset, words))


def common_edges(words: list[str]) -> list[list[str]]:
    """The runs of consonants that start at least one long word in 4,000, and those that end as many."""
    pairs = [EDGES.match(word).groups() for word in words[:60_000] if len(word) > 4 and "'" not in word]
    counts = map(collections.Counter, zip(*(pair for pair in pairs if pair[1] is not None), strict=True))
    return [sorted(edge for edge, count in edges.items() if count >= len(pairs) / 4000) for edges in counts]


def is_spelled_out(word: str, sound: str, names: Lexicon) -> bool:
    """Acronyms are read by rule, and would only teach the model to stammer."""
    return sound == single("".join(names.get(letter, "") for letter in word)) or len(sound) > len(word) + 2


def is_held_out(word: str) -> bool:
    return zlib.crc32(word.encode()) % 40 == 0


def align(lexicon: Lexicon, alphabet: str) -> dict[str, list[str]]:
    """The phonemes of each letter of each word, by Viterbi training. Axes: B words, L letters, P phonemes."""
    size = len(PHONEMES) + 1  # a chunk is first * size + second, and 0 is no phoneme
    chunks = [first + second for first in ["", *PHONEMES] for second in ["", *PHONEMES]]
    letter_ids, phoneme_ids = ({ord(char): at for at, char in enumerate(chars)} for chars in (alphabet, " " + PHONEMES))
    by_shape = collections.defaultdict(list)
    for word, sound in lexicon.items():
        if 0 < len(sound) <= 2 * len(word):
            by_shape[len(word), len(sound)].append(word)

    def as_array(texts: list[str], ids: dict[int, int]) -> np.ndarray:
        return np.frombuffer("".join(texts).translate(ids).encode("latin-1"), np.uint8).reshape(len(texts), -1)

    groups = [
        (as_array(words, letter_ids), as_array([lexicon[word] for word in words], phoneme_ids).astype(int))
        for words in by_shape.values()
    ]
    near = np.full((len(alphabet), size), 0.1)  # the first guess comes from words with a phoneme for each letter
    for letters, phonemes in groups:
        if letters.shape == phonemes.shape:
            np.add.at(near, (letters, phonemes), 1)
    near /= near.sum(1, keepdims=True)
    guess = 0.02 * np.sqrt(near[:, :, None] * near[:, None, :])
    guess[:, 0], guess[:, 0, 0] = near, 0.05
    shares = guess = guess.reshape(len(alphabet), -1)
    for _ in range(4):
        counts, scores = guess.copy(), np.log(shares)
        paths = [_best_path(scores, letters, phonemes, size) for letters, phonemes in groups]
        for (letters, _), path in zip(groups, paths, strict=True):
            np.add.at(counts, (letters, path), 1)
        shares = counts / counts.sum(1, keepdims=True)
    rows = itertools.chain.from_iterable(path.tolist() for path in paths)
    return {word: [chunks[chunk] for chunk in next(rows)] for word in itertools.chain(*by_shape.values())}


def _best_path(scores: np.ndarray, letters: np.ndarray, phonemes: np.ndarray, size: int) -> np.ndarray:
    """int[B, L] chunks, for float[letters, chunks] scores, int[B, L] letters and int[B, P] phonemes."""
    padded = np.pad(phonemes, ((0, 0), (2, 0)))
    ending = np.stack([0 * padded[:, 1:], padded[:, 1:], padded[:, :-1] * size + padded[:, 1:]])  # [3, B, P + 1]
    best = np.full(ending.shape[1:], -np.inf)
    best[:, 0], steps = 0, []
    for letter in letters.T:
        options = scores[letter[:, None], ending]
        for step in range(3):
            options[step, :, :step] = -np.inf
            options[step, :, step:] += best[:, : best.shape[1] - step]
        best = options.max(0)
        steps.append(options.round(6).argmax(0))  # of a double letter, the first is the one that sounds
    words, end, path = np.arange(len(letters)), np.full(len(letters), phonemes.shape[1]), []
    for step in reversed(steps):
        path.append(ending[step[words, end], words, end])
        end = end - step[words, end]
    return np.stack(path[::-1], 1)


def train(examples: dict[str, tuple[np.ndarray, np.ndarray]], rows: int, steps: int) -> dict[str, np.ndarray]:
    """Fits weights to each language's int[N, W] windows and int[N] chunks."""
    rng = np.random.default_rng(0)
    weights = {"embedding": rng.normal(0, 0.5, (rows, EMBEDDING))}
    sizes = [(2 * REACH + 1) * EMBEDDING, FIRST, SECOND, CHUNKS]
    for layer, (inputs, outputs) in zip(["first", "second", "output"], itertools.pairwise(sizes), strict=True):
        weights |= {
            f"{layer}.kernel": rng.normal(0, inputs**-0.5, (inputs, outputs)),
            f"{layer}.bias": np.zeros(outputs),
        }
    weights = jax.tree.map(np.float32, weights)
    optimiser = optax.adamw(optax.warmup_cosine_decay_schedule(0, 8e-3, 100, steps), b2=0.99, weight_decay=0.05)

    def loss_of(weights: Weights, seen: jax.Array, wanted: jax.Array) -> jax.Array:
        return optax.softmax_cross_entropy_with_integer_labels(logits(weights, seen), wanted).mean()

    @jax.jit
    def update(weights: Weights, state: optax.OptState, *batch: jax.Array) -> tuple[Weights, optax.OptState, jax.Array]:
        loss, gradients = jax.value_and_grad(loss_of)(weights, *batch)
        updates, state = optimiser.update(gradients, state, weights)
        return optax.apply_updates(weights, updates), state, loss

    seen, wanted = map(np.concatenate, zip(*examples.values(), strict=True))
    counts = np.array([len(targets) for _, targets in examples.values()])
    shares = np.array([SHARES[language] for language in examples])
    state = optimiser.init(weights)
    for step in range(steps):
        languages = rng.choice(len(counts), BATCH, p=shares / shares.sum())
        batch = (counts.cumsum() - counts)[languages] + rng.integers(counts[languages])
        weights, state, loss = update(weights, state, seen[batch].astype(np.int32), wanted[batch])
        if step % 1000 == 0:
            print(f"step {step}: loss {loss:.3f}", flush=True)
    return jax.tree.map(lambda weight: np.asarray(weight, np.float16), weights)


def report(model: SoundModel, label: str, language: str, lexicon: Lexicon) -> None:
    held_out = {word: sound for word, sound in lexicon.items() if is_held_out(word)}
    pairs = zip(model.say(list(held_out), language), held_out.values(), strict=True)
    errors = np.array([Levenshtein.distance(single(said), sound) for said, sound in pairs])
    rate = errors.sum() / sum(map(len, held_out.values()))
    print(f"| {label} | {len(errors):,} | {100 * np.mean(errors == 0):.0f} | {100 * rate:.1f} |")


def starts_spelled(word: str, sound: str, model: SoundModel) -> bool:
    """eSpeak NG spells out any odd start, even that of a name. A term gets that way of saying it by rule."""
    return EDGES.match(word)[1] not in model.edges["en"][0] and sound.startswith(model.names["en"][word[0]])


def exceptions(model: SoundModel, cmudict: Lexicon, espeak: Lexicon) -> Lexicon:
    """The English words that the model gets wrong. eSpeak NG guesses at rare words too, so it counts for less."""
    taught = {word: sound for word, sound in espeak.items() if not starts_spelled(word, sound, model)} | cmudict
    said = dict(zip(taught, map(single, model.say(list(taught), "en")), strict=True))
    return {
        word: sound
        for word, sound in sorted(taught.items())
        if sound != said[word] and (word in cmudict or similarity(sound, said[word]) < FAR)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cmudict", type=Path)
    parser.add_argument("--steps", type=int, default=22_000)
    parser.add_argument("--output", type=Path, default=bundled("sounds"))
    args = parser.parse_args()

    cmudict = read_cmudict(args.cmudict)
    alphabets, names, edges, taught, aligned = {}, {}, {}, {}, {}
    for language, count in WORDS.items():
        alphabets[language], words = words_of(language)
        edges[language], espeak = common_edges(words), Espeak(language)
        names[language] = {char: espeak.say(char) for char in alphabets[language].strip(" '") + string.digits + SYMBOLS}
        if language == "en":
            words = [word for word in words if word not in cmudict]
        else:
            words = words[: count // 2] + words[count // 2 :: 2 * len(words) // count + 1]
        sounds = ((word, espeak.say(word)) for word in words)
        taught[language] = {word: sound for word, sound in sounds if not is_spelled_out(word, sound, names[language])}
        lessons = taught[language]
        if language == "en":
            lessons = cmudict | dict(itertools.islice(lessons.items(), count - len(cmudict)))
            lessons = {word: sound for word, sound in lessons.items() if not is_spelled_out(word, sound, names["en"])}
        lessons = {word: sound for word, sound in lessons.items() if not is_held_out(word)}
        aligned[language] = align(lessons, alphabets[language])
        print(f"{language}: {len(aligned[language]):,} words", flush=True)

    targets = {language: list(itertools.chain(*words.values())) for language, words in aligned.items()}
    chunks = [chunk for chunk, _ in collections.Counter(itertools.chain(*targets.values())).most_common(CHUNKS)]
    examples, places = {}, {chunk: place for place, chunk in enumerate(chunks)}
    for language, words in aligned.items():
        wanted = np.array([places.get(chunk, -1) for chunk in targets[language]], np.int32)
        examples[language] = windows(list(words), alphabets, language)[wanted >= 0], wanted[wanted >= 0]
    weights = train(examples, sum(map(len, alphabets.values())), args.steps)

    model = SoundModel(alphabets, chunks, names, edges, {}, jax.tree.map(np.float32, weights))
    report(model, "en, CMUdict", "en", cmudict)
    for language, lexicon in taught.items():
        report(model, language, language, lexicon)
    model = dataclasses.replace(model, lexicons={"en": exceptions(model, cmudict, taught["en"])})
    print(f"{len(model.lexicons['en']):,} exceptions")

    args.output.mkdir(exist_ok=True)
    config = {"version": VERSION, "alphabets": alphabets, "chunks": chunks, "names": names, "edges": edges}
    (args.output / "config.json").write_text(json.dumps(config, ensure_ascii=False) + "\n", "utf-8")
    (args.output / "lexicons.json.gz").write_bytes(gzip.compress(json.dumps(model.lexicons).encode(), mtime=0))
    (args.output / "model.safetensors").write_bytes(safetensors.numpy.save(weights))


if __name__ == "__main__":
    main()
