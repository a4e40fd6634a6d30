"""The sound of Japanese kana, which spell it almost exactly. Length is left out, as in all other languages."""

import re

from jaxbias.vocabulary.folding import to_hiragana

# Each row of the syllabary has one consonant, before the vowels a, i, u, e and o.
_ROWS = {
    "あいうえお": "", "かきくけこ": "k", "がぎぐげご": "g", "さしすせそ": "s", "ざじずぜぞ": "z", "たちつてと": "t",
    "だぢづでど": "d", "なにぬねの": "n", "はひふへほ": "h", "ばびぶべぼ": "b", "ぱぴぷぺぽ": "p", "まみむめも": "m",
    "らりるれろ": "r",
}  # fmt: skip
_IRREGULAR = {
    "し": "Si", "じ": "Ji", "ち": "Ci", "ぢ": "Ji", "つ": "tsu", "づ": "zu", "ふ": "fu", "ゔ": "bu", "や": "ja",
    "ゆ": "ju", "よ": "jo", "わ": "wa", "ゐ": "i", "ゑ": "e", "を": "o", "ん": "n",
}  # fmt: skip
_SOUNDS = {kana: first + vowel for row, first in _ROWS.items() for kana, vowel in zip(row, "aiueo", strict=True)}
_SOUNDS |= _IRREGULAR
# A small kana takes the place of the vowel before it: き and ゃ are "kja", and ふ and ぁ are "fa".
_SMALL = dict(zip("ぁぃぅぇぉ", "aiueo", strict=True)) | {"ゃ": "ja", "ゅ": "ju", "ょ": "jo"}
_SILENT = re.compile("(?<=[SJC])j|(?<=o)u|(?<=e)i")  # おう and えい are long vowels


def sound_of_kana(text: str) -> str:
    """Any other character is passed over, and so are っ and ー, which only lengthen a sound."""
    syllables = [""]
    for kana in to_hiragana(text):
        if kana in _SMALL:
            syllables[-1] = ("w" if syllables[-1] == "u" else syllables[-1][:-1]) + _SMALL[kana]
        else:
            syllables.append(_SOUNDS.get(kana, ""))
    return _SILENT.sub("", "".join(syllables))
