"""The lists that are made for the judge's training: short and incomplete as people's are, and full of traps.

Any clip with a reference gives true negatives for free. Nobody said a dictionary neighbour of one of its words, or two
of its ordinary words as a brand, so a list may hold those beside the names that are spoken.
"""

import csv
import itertools
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import regex

import jaxbias
from benchmarks.encoded import Row, read_rows
from benchmarks.trials import Trial, beside, of_neighbours
from jaxbias import Term
from jaxbias.vocabulary.frequency import COMMON, VERY_COMMON, WELL_KNOWN, is_everyday_word, zipf
from jaxbias.vocabulary.sounds import likenesses, neighbours

_LEAST_SIMILARITY, _LEAST_HOMOPHONE = 0.7, 0.9  # in sound: of a neighbour, and of another spelling


def for_training(data: Path, speech: Path) -> Iterator[tuple[str, Trial]]:
    """`speech` is the folder that tools.synthesise wrote."""
    unspoken = jaxbias.load_vocabulary(data / "librispeech" / "terms-unspoken-2000.txt")
    towns = [term.written for term in jaxbias.load_vocabulary(data / "names" / "terms-unspoken-2000.txt")]
    for name, language, draws in ("names", "en", 2), ("names-de", "de", 1), ("librispeech", "en", 1), ("call", "en", 1):
        for draw in range(draws):
            maker = ListMaker(language, towns, random.Random(f"{name} {draw}"))
            rows = [row | {"terms": maker.list_for(row)} for row in read_rows(data / name / "manifest.jsonl")]
            yield (
                f"{name}-made-{draw}",
                Trial(data / name, [row for row in rows if row["terms"]], weight=0.15, has_traps=True),
            )
    maker, rows = ListMaker("en", towns, random.Random(0)), read_rows(data / "names" / "manifest.jsonl")
    yield "names-respelled", Trial(data / "names", [*filter(None, map(maker.respelled, rows))], weight=1.5)
    yield from of_neighbours(speech / "neighbours", weights=(3.5, 1, 0.5))
    yield from _of_domains(speech / "synthetic", unspoken)


def _of_domains(folder: Path, unspoken: Sequence[Term]) -> Iterator[tuple[str, Trial]]:
    with (folder / "terms.csv").open(encoding="utf-8") as file:
        entries = list(csv.DictReader(file))
    domains, chance = sorted({entry["domain"] for entry in entries}), random.Random(0)

    def listed(wanted: Sequence[str], readings: bool) -> list[Term]:
        chosen = {entry["written"].lower(): entry for entry in entries if entry["domain"] in wanted}.values()
        return [Term(e["written"], [*filter(None, e["readings"].split("|"))] if readings else ()) for e in chosen]

    clips = read_rows(folder / "manifest.jsonl")
    yield "synthetic", Trial(folder, [row | {"terms": listed([row["domain"]], False)} for row in clips], weight=5)
    wider = (row | {"terms": listed([row["domain"], *chance.sample(domains, 2)], True)} for row in clips)
    yield "synthetic-readings", Trial(folder, list(wider), weight=1.5)
    yield "synthetic-and-2000", Trial(folder, clips, beside(listed(domains, False), unspoken), 2)


class ListMaker:
    """Makes a list for one clip from its reference. `strangers` are names that no clip holds."""

    def __init__(self, language: str, strangers: Sequence[str], chance: random.Random) -> None:
        self._language, self._chance = language, chance
        self._strangers = [name for name in strangers if name.isalpha()]

    def list_for(self, row: Row) -> list[Term]:
        words = regex.findall(r"\p{L}+(?:'\p{L}+)?", row["text"])
        names = row.get("mentions", [])
        named = set(" ".join(names).split())
        rare = [word for word in words if word not in named and word.isalpha() and self._may_be_listed(word)]
        written = [term for name in [*names, *rare] if (term := self._for_a_name(name))]
        written += self._for_ordinary_words([word for word in words if word not in named and word not in rare])
        written += self._chance.sample(self._strangers, self._chance.choice([0, 3, 10, 30]))
        return list({term.lower(): Term(term) for term in written}.values())

    def respelled(self, row: Row) -> Row | None:
        """The clip as if one of its names had a rarer spelling that sounds the same, and that were listed."""
        names = [word for word in regex.findall(r"(?<= )\p{Lu}\p{Ll}+\b", row["text"]) if self._may_be_listed(word)]
        for name in self._chance.sample(names, len(names)):
            near = [word.title() for word, _ in neighbours(name, "en") if zipf(word, "en") < zipf(name, "en")]
            alike = zip(near, likenesses([name] * len(near), near, "en"), strict=True)
            if same := [word for word, like in alike if like.is_homophone and like.sound > _LEAST_HOMOPHONE]:
                listed = [
                    other := self._chance.choice(same),
                    *self._chance.sample(self._strangers, self._chance.choice([0, 3, 10])),
                ]
                text = regex.sub(rf"\b{name}\b", other, row["text"])
                return row | {"text": text, "mentions": [other], "terms": list(map(Term, dict.fromkeys(listed)))}
        return None

    def _may_be_listed(self, word: str) -> bool:
        """A rare word, or a name, also one that opens its sentence."""
        is_name = word.istitle() and self._language == "en" and not is_everyday_word(word, "en", 0)
        return len(word) > 3 and zipf(word, self._language) < (VERY_COMMON if is_name else WELL_KNOWN)

    def _for_a_name(self, name: str) -> str | None:
        """The name or a near miss of it, alone or as a part of a full name whose other part is not spoken."""
        words, draw = name.split(), self._chance.random
        if draw() < 0.3:
            place = self._chance.randrange(len(words))
            if not (other := self._neighbour(words[place], homophones=False)):
                return None
            words[place] = other.title() if words[place].istitle() else other
        if len(words) == 1 and draw() < 0.3:
            words.insert(draw() < 0.6, self._chance.choice(self._strangers))
        elif len(words) > 1 and draw() < 0.1:
            words[-1] = self._chance.choice(self._strangers)
        return " ".join(words) if draw() < 0.9 else None

    def _for_ordinary_words(self, words: list[str]) -> Iterator[str]:
        """Terms that are not spoken, although these words look or sound like them."""
        draw, choice = self._chance.random, self._chance.choice
        content = [w for w in words if len(w) > 3 and w.isalpha() and zipf(w, self._language) < VERY_COMMON]
        pairs = [pair for pair in itertools.pairwise(words) if "".join(pair).islower() and "".join(pair).isalpha()]
        pairs = [pair for pair in pairs if pair[0] in content and len(pair[1]) > 1]
        if content and (other := self._neighbour(choice(content), homophones=True)):
            yield other.title() if draw() < 0.6 else other
        if (lower := [word for word in content if word.islower()]) and draw() < 0.3:
            yield choice(lower).title() + choice(["", "", "s" * (self._language == "en")])
        if pairs and draw() < 0.35:
            first, second = choice(pairs)
            first, second = choice([(first, second), (first.title(), second), *[(first.title(), second.title())] * 3])
            yield first + choice(["", "", " "]) * second.istitle() + second

    def _neighbour(self, word: str, *, homophones: bool) -> str | None:
        """A word that sounds nearly like `word`, and is rare enough to be listed."""
        language = self._language
        near = [other for other, alike in neighbours(word, language)[:8] if alike >= _LEAST_SIMILARITY]
        near = [other for other in near if zipf(other, language) < COMMON and not word.lower().startswith(other)]
        near = [other for other in near if homophones or not likenesses([word], [other], language)[0].is_homophone]
        return self._chance.choice(near[:3]) if near else None
