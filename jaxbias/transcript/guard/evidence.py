"""What is known for and against a candidate, as the numbers that the judge weighs."""

import collections
import functools
import math
import os
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from jaxbias.tables import VocabTables
from jaxbias.transcript.guard.candidates import Candidate, overlapping
from jaxbias.transcript.timed import PUNCTUATION, TimedText
from jaxbias.vocabulary.endings import inflect, is_inflection
from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.frequency import is_everyday_word, zipf
from jaxbias.vocabulary.matcher import split_atoms
from jaxbias.vocabulary.sentences import opens_sentence
from jaxbias.vocabulary.spellings import Origin

FOR, AGAINST, EITHER = 1, -1, 0

# Each feature, and the only way in which more of it may move the judge. "The words" are the plain words that differ
# from the term's. These are known before the device has scored anything:
SEEN = {
    "matched": EITHER,  # the plain text has a spelling of the term, which is also everyday language
    "reading": EITHER,
    "searched": FOR,
    "search_gain": FOR,
    "sound": FOR,
    "weakest_sound": FOR,
    "sound_lead_in_span": FOR,  # over the same term in another span
    "sound_lead_in_list": FOR,  # over other terms
    "letters_alike": FOR,
    "words_longer": AGAINST,
    "words_shorter": AGAINST,
    "word_count": EITHER,
    "shared_words": EITHER,  # of a phrase, which the plain text has right
    "rarest_word": AGAINST,
    "commonest_word": AGAINST,
    "unknown_word": FOR,
    "dictionary_words": AGAINST,  # each has a meaning that is no name
    "term_frequency": EITHER,
    "confidence": AGAINST,
    "capital": EITHER,  # the words have one that no sentence start explains
    "lacks_capital": AGAINST,  # the term has one, and a model that writes them did not
    "opens": EITHER,
    "bare_text": EITHER,
    "odd_term": EITHER,  # it has digits, symbols or inner capitals, which the model would seldom write
    "same_stem": EITHER,
    "inflected": AGAINST,  # the words are the term with an ending
    "takes_ending": EITHER,
    "listed": AGAINST,  # the words are another term
    "punctuated": AGAINST,
    "english": EITHER,
    "list_size": AGAINST,
}
# These need the device's scores, or the whole recording:
SCORED = {
    "has_gain": EITHER,
    "gain": FOR,
    "gain_a_letter": FOR,
    "gain_lead": FOR,
    "plain_score": AGAINST,
    "has_name_gain": EITHER,
    "name_gain": FOR,  # of the plain words with a capital over those without
    "mentions": FOR,  # of this term elsewhere
    "other_terms": FOR,
    "other_rare_words": AGAINST,  # that are not listed, and so show how incomplete the list is
}
FEATURES = SEEN | SCORED

_KNOWN, _WELL_KNOWN, _COMMON, _VERY_COMMON, _FUNCTION_WORD = 2.5, 3.3, 3.8, 5.5, 6.0  # on the Zipf scale
_UNSPOKEN = str.maketrans("", "", PUNCTUATION.replace("'", ""))


class Hearing:
    """A plain text, of a window or a whole recording, with all that bears on each of its candidates.

    Attributes:
        plain: with the capitals that the model or a punctuator gave it.
        matches: the terms that it has already.
        zeal: the strength of the search as a multiple of the default.
    """

    def __init__(
        self, plain: TimedText, matches: Sequence[Candidate], tables: VocabTables, language: str, zeal: float
    ) -> None:
        self.plain, self.matches, self.tables, self.language, self.zeal = plain, matches, tables, language, zeal
        self._is_bare = plain.text.islower() or plain.text.isupper()

    def evidence(self, candidates: Sequence[Candidate], *, scored: bool) -> np.ndarray:
        """float32[N, F] for N candidates in order, with the features of SEEN, and if `scored` those of SCORED."""
        known = [self._seen(each) | (self._scored(each) if scored else {}) for each in candidates]
        for ours, theirs in overlapping(candidates):
            own, rival = known[ours], known[theirs]
            is_same_term = candidates[ours].term == candidates[theirs].term
            lead = "sound_lead_in_span" if is_same_term else "sound_lead_in_list"
            own[lead] = min(own[lead], 3 * (own["sound"] - rival["sound"]))
            if scored and own["has_gain"] and rival["has_gain"]:
                own["gain_lead"] = min(own["gain_lead"], own["gain"] - rival["gain"])
        names = list(FEATURES if scored else SEEN)
        table = np.array([[each.get(name, 0) for name in names] for each in known], np.float32)
        return table.reshape(len(candidates), len(names))

    def is_open(self, candidate: Candidate) -> bool:
        """Whether there is anything to weigh. There is not if the text has the term, and cannot mean anything else."""
        return not candidate.matched or (is_doubtful(candidate, self.language) and not self._is_named(candidate))

    def _is_named(self, match: Candidate) -> bool:
        """Whether the text gives a reading the capitals of a name: "We tried Sneak". German gives every noun one."""
        is_telling = self.language != "de" and not opens_sentence(self.plain.text, match.start)
        return is_telling and match.spelling.origin is Origin.READING and match.before.istitle() and match.before != "I"

    def _seen(self, candidate: Candidate) -> dict[str, float]:
        language, text, written = self.language, self.plain.text, candidate.term.written
        form = inflect(candidate.spelling.form, candidate.ending, language)
        words, wanted, shared = _differing(candidate.before, form)
        said, meant = fold("".join(words)), fold("".join(wanted))
        frequencies = [zipf(word, language) for word in words]
        first = max(text.find(words[0], candidate.start, candidate.end), candidate.start)
        last = min(first + len(" ".join(words)), candidate.end)
        opens = opens_sentence(text, first)
        has_capital = not self._is_bare and any(map(str.isupper, " ".join(words)[opens:]))
        ratio = math.log((len(said) + 1) / (len(meant) + 1))
        stem = len(os.path.commonprefix([said, meant]))  # noqa: RUF071 (they are no paths)
        return {
            "matched": candidate.matched,
            "reading": candidate.spelling.origin is Origin.READING,
            "searched": candidate.searched is not None,
            "search_gain": 0 if candidate.searched is None else _squashed(candidate.searched) + 3,
            "sound": candidate.sound,
            "weakest_sound": candidate.weakest,
            "sound_lead_in_span": 0,
            "sound_lead_in_list": 0,
            "letters_alike": Levenshtein.normalized_similarity(said, meant),
            "words_longer": max(ratio, 0),
            "words_shorter": max(-ratio, 0),
            "word_count": min(len(words), 4),
            "shared_words": min(shared, 2),
            "rarest_word": min(frequencies),
            "commonest_word": max(frequencies),
            "unknown_word": not min(frequencies),
            "dictionary_words": all(is_everyday_word(word, language, 1) for word in words),
            "term_frequency": zipf(" ".join(wanted), language),
            "confidence": -math.log(0.01 - self.plain[first:last].score),
            "capital": has_capital,
            "lacks_capital": not (self._is_bare or opens or has_capital) and written != written.lower(),
            "opens": opens,
            "bare_text": self._is_bare,
            "odd_term": not (written.replace(" ", "").isalpha() and (written.islower() or written.istitle())),
            "same_stem": said != meant and stem >= max(4, len(said) - 3, len(meant) - 3),
            "inflected": is_inflection(words[-1], wanted[-1], language) or (stem == len(meant) < len(said)),
            "takes_ending": bool(candidate.ending) and "'" not in fold(candidate.ending),
            "listed": not candidate.matched and fold(" ".join(words)) in self.tables.matcher.spellings,
            "punctuated": len(candidate.before.translate(_UNSPOKEN)) < len(candidate.before),
            "english": language == "en",
            "list_size": math.log10(max(self.tables.size_of_list_with(candidate.term), 10)),
        }

    def _scored(self, candidate: Candidate) -> dict[str, float]:
        """Without the device's scores, those of the search stand in for them."""
        scores = candidate.scores
        gain = candidate.searched if candidate.gain is None else candidate.gain
        mentions, rare_words = self._recording
        own = [fold(word) for word in candidate.before.split()]
        known = {
            "has_gain": gain is not None,
            "gain": 0 if gain is None else _squashed(gain),
            "gain_a_letter": 0 if gain is None else _squashed(8 * gain / len(candidate.spelling.key)),
            "gain_lead": 0,
            "plain_score": _squashed(scores.plain if scores else self.plain[candidate.start : candidate.end].total),
            "mentions": math.log1p(min(mentions[candidate.term.written], 5)),
            "other_terms": math.log1p(min(len(mentions) - (candidate.term.written in mentions), 20)),
            "other_rare_words": math.log1p(min(len(rare_words) - len(rare_words.intersection(own)), 20)),
        }
        if scores and scores.recased is not None:
            lead = (scores.recased - scores.plain) * (1 if candidate.before.islower() else -1)
            known |= {"has_name_gain": True, "name_gain": _squashed(lead)}
        return known

    @functools.cached_property
    def _recording(self) -> tuple[collections.Counter[str], set[str]]:
        """How often the text has each term beyond doubt, and its rare words that are no terms."""
        text, language = self.plain.text, self.language
        sure = (each for each in self.matches if not is_doubtful(each, language))
        atoms = split_atoms(text)
        words = {text[start:end] for start, end in zip(atoms.starts, atoms.ends, strict=True) if end - start > 3}
        rare = {fold(word) for word in words if zipf(word, language) < _WELL_KNOWN}
        listed = {word for each in self.matches for word in fold(each.before).split()}
        return collections.Counter(each.term.written for each in sure), rare - listed


def is_doubtful(match: Candidate, language: str) -> bool:
    """Whether a term's spelling in the plain text may be everyday language instead: "rust", "red hat" or "sneak"."""
    words, written = match.before.replace("-", " ").split(), match.term.written
    if match.spelling.origin is Origin.WRITTEN and match.heard == match.spelling.form:
        return False
    frequencies = [zipf(word, language) for word in words]
    if match.spelling.key == fold(written):
        only_capitals = match.heard.lower().replace("-", " ") == written.lower().replace("-", " ")
        if only_capitals and written.islower():
            return False
    elif len(words) > 2:  # so long a reading is not said by chance
        return False
    elif len(words) == 2 and match.spelling.origin is Origin.READING:  # but a pair may be: "a leave" for Aleve
        return max(frequencies) >= _FUNCTION_WORD
    elif len(words) == 2:  # "her two" for HER2, though not "formula one" or "two FA"
        return frequencies[0] >= _FUNCTION_WORD and is_everyday_word(words[1], language)
    if len(words) > 1 and max(frequencies) < _COMMON:  # rare words do not meet by chance: "coca cola"
        return False
    return all(
        frequency >= (_VERY_COMMON if language == "en" else _COMMON) or is_everyday_word(word, language, _KNOWN)
        for word, frequency in zip(words, frequencies, strict=True)
    )


def _differing(before: str, form: str) -> tuple[list[str], list[str], int]:
    """The words of each without those that both start or end with, and how many those are."""
    words, wanted = (text.translate(_UNSPOKEN).replace("-", " ").split() or [text] for text in (before, form))
    shared = 0
    if list(map(fold, words)) != list(map(fold, wanted)):
        for edge in 0, -1:
            while len(words) > 1 and len(wanted) > 1 and fold(words[edge]) == fold(wanted[edge]):
                del words[edge], wanted[edge]
                shared += 1
    return words, wanted, shared


def _squashed(log_probability: float) -> float:
    """Near 0 every step counts, and far from it only the order of magnitude."""
    return math.asinh(min(max(log_probability, -60), 20) / 3)
