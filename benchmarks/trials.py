"""Sets of clips with lists, on which the guard is measured and its judge is trained."""

import csv
import dataclasses
import functools
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import regex

import jaxbias
from benchmarks.encoded import Row, batches, read_rows
from jaxbias import Term, Transcript
from jaxbias.engine.batch import run_batch
from jaxbias.engine.options import DecodeOptions, Request
from jaxbias.evaluation import score
from jaxbias.evaluation.normalising import normalise
from jaxbias.models import Model
from jaxbias.transcript import Draft
from jaxbias.vocabulary.frequency import everyday_words, zipf

LANGUAGES = ("cs", "de", "es", "nl", "ru")


@dataclasses.dataclass
class Trial:
    """Rows may have `terms` of their own. `weight` is that in the judge's training, and 0 keeps a trial out."""

    folder: Path
    rows: list[Row]
    terms: Sequence[Term] = ()
    weight: float = 0.0
    beam_size: int = 4

    def drafts(self, model: Model, cache: Path) -> list[Draft]:
        compiled = functools.partial(jaxbias.compile_vocabulary, tokenizer=model.tokenizer, skip_unusable=True)
        base, options, drafts = (
            compiled(self.terms) if self.terms else None,
            DecodeOptions(beam_size=self.beam_size),
            [],
        )
        for batch in batches(model, self.rows, cache / self.folder.name):
            rows = self.rows[len(drafts) :][: len(batch.lengths)]
            requests = [Request(compiled(row["terms"], base=base) if "terms" in row else base, options) for row in rows]
            drafts += [decoded.draft for decoded in run_batch(batch, requests, [0.0] * len(rows))]
        return drafts


def measured(data: Path) -> Iterator[tuple[str, Trial]]:
    """The trials of docs/accuracy.md."""
    books, call, jargon = data / "librispeech", data / "call", data / "jargon"
    clips, own = read_rows(books / "manifest.jsonl"), read_rows(books / "manifest-own-terms.jsonl")
    load = jaxbias.load_vocabulary
    yield "2000-greedy", Trial(books, clips, load(books / "terms-2000.txt"), 0.3, beam_size=1)
    yield "2000", Trial(books, clips, load(books / "terms-2000.txt"), 1)
    yield "own", Trial(books, own, weight=0.5)
    yield "20000", Trial(books, clips, load(books / "terms-20000.txt"), 1)
    yield "own-and-20000", Trial(books, own, load(books / "terms-20000.txt"))
    yield "half", Trial(books, clips, load(books / "terms-half-2000.txt"), 1)
    yield "unspoken", Trial(books, clips, unspoken := load(books / "terms-unspoken-2000.txt"), 1)
    phrases = (books / "terms-near-phrases.txt").read_text().splitlines()
    near = (row | {"terms": [each for each in phrases if each.split()[0] in row["text"].split()]} for row in clips)
    yield "near-phrases", Trial(books, [row for row in near if row["terms"]], weight=0.7)

    clips = read_rows(call / "manifest.jsonl")
    yield "call-2000", Trial(call, clips, load(call / "terms-2000.txt"), 1)
    yield "call-half", Trial(call, clips, load(call / "terms-half-2000.txt"), 1)
    yield "call-distractors", Trial(call, clips, load(data / "earnings/bias_lists/distractor_list.txt"), 1)

    clips = read_rows(jargon / "manifest.jsonl")
    yield "jargon", Trial(jargon, clips, terms := load(jargon / "terms.txt"))
    yield "jargon-readings", Trial(jargon, clips, load(jargon / "terms-readings.csv"))
    yield "jargon-and-2000", Trial(jargon, clips, _beside(terms, unspoken))

    for language in LANGUAGES:
        folder = data / "europe" / language
        clips, terms = read_rows(folder / "manifest.jsonl"), load(folder / "terms-2000.txt")
        yield f"{language}-2000", Trial(folder, clips, terms, 1)
        yield f"{language}-base-forms", Trial(folder, clips, _base_forms(terms, clips, language), 1)
        yield f"{language}-unspoken", Trial(folder, clips, load(folder / "terms-unspoken-2000.txt"), 0.5)


def for_training(data: Path, synthetic: Path) -> Iterator[tuple[str, Trial]]:
    """Lists like those that people have: short, incomplete, with phrases, and with names that are ordinary words."""
    chance, books = random.Random(0), data / "librispeech"
    unspoken = jaxbias.load_vocabulary(books / "terms-unspoken-2000.txt")
    with (synthetic / "terms.csv").open(encoding="utf-8") as file:
        entries = list(csv.DictReader(file))
    domains = sorted({entry["domain"] for entry in entries})

    def listed(wanted: Sequence[str], readings: bool) -> list[Term]:
        chosen = {entry["written"].lower(): entry for entry in entries if entry["domain"] in wanted}.values()
        return [Term(e["written"], [*filter(None, e["readings"].split("|"))] if readings else ()) for e in chosen]

    clips = read_rows(synthetic / "manifest.jsonl")
    yield "synthetic", Trial(synthetic, [row | {"terms": listed([row["domain"]], False)} for row in clips], weight=1.5)
    wider = (row | {"terms": listed([row["domain"], *chance.sample(domains, 2)], True)} for row in clips)
    yield "synthetic-readings", Trial(synthetic, list(wider), weight=1)
    yield "synthetic-and-2000", Trial(synthetic, clips, _beside(listed(domains, False), unspoken), 0.7)

    everyday, made_up = set(everyday_words("en")), [term.written for term in unspoken]
    for folder in books, data / "call":
        rows = read_rows(folder / "manifest.jsonl")
        lists = (_short_list(row["text"].split(), everyday, made_up, chance) for row in rows)
        lists = (
            _beside(own, listed([chance.choice(domains)], chance.random() < 0.5)[: chance.randint(3, 40)])
            for own in lists
        )
        yield (
            f"{folder.name}-short",
            Trial(folder, [row | {"terms": own} for row, own in zip(rows, lists, strict=True)], weight=0.7),
        )


def _short_list(words: list[str], everyday: set[str], made_up: list[str], chance: random.Random) -> list[Term]:
    """Some of a clip's rare words, alone, in a phrase that is spoken or in one that is not; and an ordinary word."""
    terms = []
    for place, word in enumerate(words[:-1]):
        if zipf(word, "en") < 3.3:
            following = words[place + 1]
            alike = [other for other in made_up if other[:2] == following[:2]] or made_up
            choices = [
                word,
                word,
                f"{word} {following}",
                f"{word} {chance.choice(alike)}",
                f"{word} {chance.choice(made_up)}",
            ]
            choices += [f"{words[place - 1]} {word}", f"{chance.choice(made_up)} {word}"] * bool(place)
            terms.append(chance.choice(choices))
    ordinary = [word for word in words if word in everyday and zipf(word, "en") < 5]
    terms += [word.capitalize() for word in chance.sample(ordinary, bool(ordinary) and chance.random() < 0.3)]
    return list(map(Term, dict.fromkeys(terms)))


def _beside(terms: Sequence[Term], more: Sequence[Term]) -> list[Term]:
    taken = {form.lower() for term in terms for form in (term.written, *term.readings)}
    return [*terms, *(term for term in more if taken.isdisjoint(map(str.lower, (term.written, *term.readings))))]


def _base_forms(terms: Sequence[Term], rows: Sequence[Row], language: str) -> list[Term]:
    """The list with each word that is spoken as a dictionary has it."""
    import simplemma

    typed = {word.lower(): word for row in rows for word in regex.findall(r"\p{L}+", row["text"])}
    forms = (
        simplemma.lemmatize(typed[t.written], language).lower() if t.written in typed else t.written for t in terms
    )
    return list(map(Term, dict.fromkeys(forms)))


def report(trial: Trial, results: Sequence[Transcript]) -> str:
    """WER / U-WER / B-WER before and after, or the mentions that are exact; and how many edits are wrong."""
    pairs = list(zip(trial.rows, results, strict=True))
    if "mentions" in trial.rows[0]:
        mentions = [(mention, result) for row, result in pairs for mention in row["mentions"]]
        before, after = (sum(_has(getattr(r, f), mention) for mention, r in mentions) for f in ("plain_text", "text"))
        traps = [bool(result.edits) for row, result in pairs if row["trap"]]
        return f"exact {before} → {after} of {len(mentions)}, traps edited {sum(traps)} of {len(traps)}"

    def rates(field: str) -> str:
        own = [row.get("terms", ()) for row in trial.rows]
        texts, terms = [getattr(result, field) for result in results], () if any(own) else trial.terms
        found = score([row["text"] for row in trial.rows], texts, terms, row_terms=own)
        return f"{found.wer:5.2f} / {found.u_wer:5.2f} / {found.b_wer:5.2f}"

    edits = [(_words(row["text"]), _words(e.before), _words(e.after)) for row, result in pairs for e in result.edits]
    wrong = [before in said for said, before, after in edits if after not in said]
    return (
        f"{rates('plain_text')} → {rates('text')}, edits {len(edits)}, wrong {len(wrong)}, of right words {sum(wrong)}"
    )


def _has(text: str, mention: str) -> bool:
    return bool(regex.search(rf"(?<!\w){regex.escape(mention)}(?![\w+#]|'\w)", text))


def _words(text: str) -> str:
    return f" {' '.join(normalise(text))} "
