"""A sound is a string of phonemes, one character each, from one coarse set for all languages."""

import re

from rapidfuzz.distance import Levenshtein

# Each phoneme, and how an English reader would write it.
_VOWELS = {
    "i": "ee", "I": "i", "e": "e", "E": "ay", "a": "a", "A": "ah", "o": "oh", "u": "oo", "y": "ü", "@": "uh",
    "Y": "eye", "W": "ow",
}  # fmt: skip
_CONSONANTS = {letter: letter for letter in "pbtdkgfvszhmnlrw"} | {
    "T": "th", "D": "dh", "S": "sh", "Z": "zh", "C": "ch", "J": "j", "x": "kh", "N": "ng", "j": "y",
}  # fmt: skip
VOWELS = "".join(_VOWELS)
PHONEMES = VOWELS + "".join(_CONSONANTS)

MERGED = str.maketrans(VOWELS + "bdgvDzZJN", "a" * len(VOWELS) + "ptkfTsSCn")  # one vowel, and no voicing

_DOUBLED = re.compile(r"(.)(?=\1)")
_ONSET = "s?[ptkf][rlwj]|[bdgvTS][rlw]|s[ptkmnlw]|[bvmh]j|[^N{0}]"
_SYLLABLE = re.compile(f"[^{VOWELS}]*(?:oI|[{VOWELS}])[^{VOWELS}]*?(?=(?:{_ONSET.format(VOWELS)})?[{VOWELS}]|$)|.+")
_SPELLINGS = _VOWELS | _CONSONANTS | {"@r": "er", "or": "or", "Ar": "ar", "oI": "oy", "Nk": "nk", "Ng": "ng"}
_SPELLED = re.compile("|".join(sorted(_SPELLINGS, key=len, reverse=True)))


def single(sound: str) -> str:
    """`sound` with no phoneme twice in a row: "bus stop" has one s in the middle."""
    return _DOUBLED.sub("", sound)


def similarity(first: str, second: str) -> float:
    """From 0 to 1: the mean of two edit similarities, one exact and one that confuses vowels, and p with b."""
    first, second = single(first), single(second)
    if not (first and second):
        return 0.0
    merged = Levenshtein.normalized_similarity(first.translate(MERGED), second.translate(MERGED))
    return (Levenshtein.normalized_similarity(first, second) + merged) / 2


def clear_differences(first: str, second: str) -> tuple[int, int]:
    """How many consonants tell two sounds apart, and how many full vowels.

    A weak vowel may stand for any other: spelling tells little of it, so "Kristen" and "Kristin" do not differ.
    """
    first, second, consonants, vowels = single(first), single(second), 0, 0
    for edit in Levenshtein.editops(first, second):
        kind, here, there = edit.tag, edit.src_pos, edit.dest_pos
        sounds = first[here : here + (kind != "insert")] + second[there : there + (kind != "delete")]
        if sounds.strip(VOWELS):
            consonants += 1
        elif "@" not in sounds:
            vowels += 1
    return consonants, vowels


def respell(sound: str) -> str:
    """`sound` for people, in syllables as an English reader would write them: "pye-torch"."""
    syllables = (_SPELLED.sub(lambda found: _SPELLINGS[found[0]], syllable) for syllable in _SYLLABLE.findall(sound))
    return "-".join(re.sub("(?<=.)eye(.?)(.*)", _long_i, syllable) for syllable in syllables)


def _long_i(rest: re.Match[str]) -> str:
    """As in "pye", "nine" and "night"."""
    return f"i{rest[1]}e" if rest[1] and not rest[2] else f"igh{rest[1]}{rest[2]}" if rest[1] else "ye"
