"""Drops what a speaker did not mean to say: fillers, stutters and words that were broken off."""

import dataclasses
from collections.abc import Sequence

import regex
import wordfreq

from jaxbias.transcript.passages import Passage, ends_sentence, split_marks
from jaxbias.vocabulary.fillers import is_filler
from jaxbias.vocabulary.sentences import ends_in_stop

# Only a repeat that starts with a function word is a stutter. Others may be meant: "very very", "win win", "net net".
# These cannot end a clause, so a repeat that ends in one is always a stutter.
_LEADING = regex.compile(
    r"a|an|the|and|but|or|if|because|than|my|our|your|its|their|i|we|they|he|she|as|whether|\w+['’](?:re|ve|ll|d|m)"
    r"|(?:it|that|there|here|what|he|she|let)['’]s"
)
# These can, and the next clause may start with them: "if you look at it, it is", "what we do, we do well".
_OPEN = regex.compile(
    r"it|you|this|these|those|there|is|are|was|were|be|been|have|has|will|would|can|could|should|to|of|for|from|with"
    r"|at|by|in|on|into|about|what|which|who|when|where|how|why|so|just|not|some|all|\w+n['’]t"
)
_OPENS_CLAUSE = regex.compile(r"and|but|so|or|because|if|when|that|then|think|mean|well|yeah|as")
# The word before and the doubled word, where that is meant even without a comma.
_MEANT = regex.compile(
    r"\w* (?:it|you|this|there|so)|(?:it|this|that|there) (?:is|was)"
    r"|(?:log|sign|check|dial|[ck]all|c[ao]m|join|kick|mov|go|went|work|focus|bring|brought|turn|tak|took|put)\w* [io]n"
)
_SHORT_WORDS = frozenset(
    "a ad ah am an as at be by cc cm co da de di do du eh el en et ex go ha he hi id if in is it kg km la le ma me mg"  # noqa: SIM905
    " ml mm my no of oh ok on op or ox pa pi pm re so to up us vs we x yo".split()
)
_LONGEST_REPEAT = 4  # words
_RARE = 2.5  # on the Zipf scale; a word of three letters or more that is rarer may be a fragment


def fluent(turn: Sequence[Passage], spared: set[int], language: str) -> list[Passage]:
    """What is left of one voice's pieces. Those whose offsets are `spared` stay as they are."""
    if language != "en":
        return _without_fillers(turn, spared, language)
    has_capitals = not all(piece.text.islower() or not piece.text[:1].isalpha() for piece in turn)
    kept: list[Passage] = []
    for piece in _without_fillers(turn, spared, language):
        kept.append(piece)
        while count := _stutter(kept) or int(_follows_fragment(kept, has_capitals)):
            dropped, repeated = kept[-2 * count : -count], kept[-count:]
            if any(piece.offset in spared for piece in dropped):
                break
            lead, word, _ = split_marks(dropped[0].text)
            starts = len(kept) == 2 * count or ends_in_stop(kept[-2 * count - 1].text) or word[:1] != "I"
            first = _capitalised(repeated[0], spared) if word[:1].isupper() and starts else repeated[0]
            if lead and first.offset in spared:
                break
            kept[-2 * count :] = [dataclasses.replace(first, text=lead + first.text), *repeated[1:]]
    return kept


def _without_fillers(turn: Sequence[Passage], spared: set[int], language: str) -> list[Passage]:
    """A filler hands its capital to the next word, and its full stop to the one before."""
    kept: list[Passage] = []
    capital = False
    for piece in turn:
        lead, word, tail = split_marks(piece.text)
        hesitates = not lead and is_filler(word, language) and not tail.strip(" ,.?!…-—")
        if piece.offset in spared or not hesitates:
            kept.append(_capitalised(piece, spared) if capital else piece)
            capital = False
        elif not kept or ends_sentence(kept, dataclasses.replace(piece, text="")):
            capital = capital or word[0].isupper()
        elif not ends_in_stop(kept[-1].text):
            kept[-1] = _closed(kept[-1], tail)
    return kept


def _capitalised(piece: Passage, spared: set[int]) -> Passage:
    lead, word, tail = split_marks(piece.text)
    if piece.offset in spared or not word.islower():
        return piece
    return dataclasses.replace(piece, text=lead + word[0].upper() + word[1:] + tail)


def _closed(piece: Passage, tail: str) -> Passage:
    """`piece` once the filler after it, which ended in `tail`, has gone: "we, uh, sold" is "we sold"."""
    text = piece.text.rstrip()
    if tail.strip() in (".", "?", "!"):
        return dataclasses.replace(piece, text=text.removesuffix(",") + tail)
    if tail.startswith(",") and text.endswith(","):
        return dataclasses.replace(piece, text=f"{text[:-1]} ")
    return piece


def _stutter(pieces: Sequence[Passage]) -> int:
    """How many words at the end of `pieces` repeat those before them by mistake, if any do."""
    parts = [("", "", ".")] + [split_marks(piece.text) for piece in pieces[-2 * _LONGEST_REPEAT - 1 :]]
    for count in range(1, min(_LONGEST_REPEAT, len(pieces) // 2) + 1):
        (_, before, mark), first, second = parts[-2 * count - 1], parts[-2 * count : -count], parts[-count:]
        words = [word.lower() for _, word, _ in first]
        if words != [word.lower() for _, word, _ in second] or not _is_function_word(words[0]):
            continue
        joint, before = first[-1][2].strip(), before.lower()
        is_name = any(word[1:] != word[1:].lower() for _, word, _ in first) or (words == ["a"] and second[0][1] == "A")
        is_chain = count > 1 and before == words[-1] and not mark.strip()  # "more and more and more"
        if is_name or is_chain or joint not in ("", ",", "-", "--", "—", "…", "...") or second[0][0]:
            continue
        opens_clause = bool(mark.strip() or _OPENS_CLAUSE.fullmatch(before))
        is_meant = joint == "," or (not joint and count == 1 and _MEANT.fullmatch(f"{before} {words[0]}"))
        if _LEADING.fullmatch(words[-1]) or opens_clause or not is_meant:
            return count
    return 0


def _is_function_word(word: str) -> bool:
    return bool(_LEADING.fullmatch(word) or _OPEN.fullmatch(word))


def _follows_fragment(pieces: Sequence[Passage], has_capitals: bool) -> bool:
    """Whether the last piece starts anew a word that was broken off: "th- the", "li laid", "acquis acquisition"."""
    if len(pieces) < 2:
        return False
    (_, fragment, tail), (lead, word, _) = split_marks(pieces[-2].text), split_marks(pieces[-1].text)
    if lead or not fragment.isalpha() or fragment[0].lower() != word[:1].lower():
        return False
    is_start = word.lower().startswith(fragment.lower())
    if tail.rstrip() == "-":
        return is_start and fragment.lower() != "re"
    if tail.strip() not in ("", ",") or not fragment.islower() or fragment == word.lower():
        return False
    if len(fragment) > 2:
        return is_start and wordfreq.zipf_frequency(fragment, "en") < _RARE
    is_unit = len(pieces) > 2 and pieces[-3].text.rstrip()[-1:].isdigit()
    return has_capitals and fragment not in _SHORT_WORDS and not is_unit  # without capitals, "plan b because" looks so
