"""Sets of clips with lists, on which the guard is measured and its judge is trained."""

import dataclasses
import functools
import hashlib
import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path

import regex

import jaxbias
from benchmarks.encoded import Row, batches, read_rows
from jaxbias import Term, Transcript
from jaxbias import load_vocabulary as load
from jaxbias.engine.batch import Searched, propose_and_score, search_rows
from jaxbias.engine.options import DecodeOptions, Request
from jaxbias.evaluation import score
from jaxbias.evaluation.normalising import normalise
from jaxbias.evaluation.scoring import spoiled_words
from jaxbias.models import Model
from jaxbias.transcript import Draft
from jaxbias.transcript.guard.judge import Judge

LANGUAGES = ("cs", "de", "es", "nl", "ru")


@dataclasses.dataclass
class Trial:
    """Rows may have `terms` of their own. `weight` is that in the judge's training, and 0 keeps a trial out."""

    folder: Path
    rows: list[Row]
    terms: Sequence[Term] = ()
    weight: float = 0.0
    beam_size: int = 4
    has_traps: bool = False  # whether its lists were made to lie next to what is said

    def searched(self, model: Model, cache: Path) -> list[Searched]:
        """Each batch's searches. No judge changes them, so `cache` keeps them."""
        given = [(row["path"].name, row.get("terms")) for row in self.rows], self.terms, self.beam_size
        file = cache / self.folder.name / f"{hashlib.sha256(repr(given).encode()).hexdigest()[:16]}.pickle"
        if file.exists():
            return pickle.loads(file.read_bytes())
        compiled = functools.partial(jaxbias.compile_vocabulary, tokenizer=model.tokenizer, skip_unusable=True)
        base, options = compiled(self.terms) if self.terms else None, DecodeOptions(beam_size=self.beam_size)
        lists, found = (compiled(row["terms"], base=base) if "terms" in row else base for row in self.rows), []
        for batch in batches(model, self.rows, cache / self.folder.name):
            asked = {row: Request(own, options) for row, own in zip(range(len(batch.lengths)), lists, strict=False)}
            found.append(search_rows(batch, asked, [0.0] * len(asked)))
        file.write_bytes(pickle.dumps(found))
        return found

    def drafts(self, model: Model, cache: Path, judge: Judge | None = None) -> list[Draft]:
        pairs = zip(batches(model, self.rows, cache / self.folder.name), self.searched(model, cache), strict=True)
        decoded = (propose_and_score(batch, searched, judge=judge)[0] for batch, searched in pairs)
        return [each.draft for rows in decoded for each in rows.values()]


def measured(data: Path) -> Iterator[tuple[str, Trial]]:
    """The trials of docs/accuracy.md."""
    for folder in data / "names", data / "names-de":
        clips = read_rows(folder / "manifest.jsonl")
        for file in sorted(folder.glob("terms*.txt")):
            kind = file.stem.removeprefix("terms")
            weight = {"": 7, "-neighbours": 4, "-half": 0.5}.get(kind, 2.5)
            yield folder.name + kind, Trial(folder, clips, load(file), weight, has_traps=kind == "-neighbours")

    books, call, jargon = data / "librispeech", data / "call", data / "jargon"
    clips, own = read_rows(books / "manifest.jsonl"), read_rows(books / "manifest-own-terms.jsonl")
    yield "2000-greedy", Trial(books, clips, load(books / "terms-2000.txt"), 0.3, beam_size=1)
    yield "2000", Trial(books, clips, load(books / "terms-2000.txt"), 2)
    yield "own", Trial(books, own, weight=4)
    yield "20000", Trial(books, clips, load(books / "terms-20000.txt"), 1)
    yield "own-and-20000", Trial(books, own, load(books / "terms-20000.txt"))
    yield "half", Trial(books, clips, load(books / "terms-half-2000.txt"), 1)
    yield "unspoken", Trial(books, clips, unspoken := load(books / "terms-unspoken-2000.txt"), 1)
    phrases = (books / "terms-near-phrases.txt").read_text().splitlines()
    near = (row | {"terms": [each for each in phrases if each.split()[0] in row["text"].split()]} for row in clips)
    yield "near-phrases", Trial(books, [row for row in near if row["terms"]], weight=0.7)

    clips = read_rows(call / "manifest.jsonl")
    yield "call-2000", Trial(call, clips, load(call / "terms-2000.txt"), 2)
    yield "call-half", Trial(call, clips, load(call / "terms-half-2000.txt"), 1)
    yield "call-distractors", Trial(call, clips, load(data / "earnings/bias_lists/distractor_list.txt"), 1)

    clips = read_rows(jargon / "manifest.jsonl")
    yield "jargon", Trial(jargon, clips, terms := load(jargon / "terms.txt"))
    yield "jargon-readings", Trial(jargon, clips, load(jargon / "terms-readings.csv"))
    yield "jargon-and-2000", Trial(jargon, clips, beside(terms, unspoken))

    for language in LANGUAGES:
        folder = data / "europe" / language
        clips, terms = read_rows(folder / "manifest.jsonl"), load(folder / "terms-2000.txt")
        yield f"{language}-2000", Trial(folder, clips, terms, 2)
        yield f"{language}-base-forms", Trial(folder, clips, _base_forms(terms, clips, language), 1)
        yield f"{language}-unspoken", Trial(folder, clips, load(folder / "terms-unspoken-2000.txt"), 0.5)


def of_neighbours(folder: Path, weights: Sequence[float] = (0, 0, 0)) -> Iterator[tuple[str, Trial]]:
    """Sentences of tools/data, with a list that has a near neighbour of what is said, that itself, or both."""
    clips = read_rows(folder / "manifest.jsonl")
    lists = {"unspoken": ["neighbour"], "spoken": ["said"], "both": ["said", "neighbour"]}
    for (name, fields), weight in zip(lists.items(), weights, strict=True):
        rows = [row for row in clips if name == "unspoken" or row["kind"] not in ("phrase", "homophone")]
        rows = [row | {"terms": [Term(row[field]) for field in fields]} for row in rows]
        yield f"{folder.name}-{name}", Trial(folder, rows, weight=weight, has_traps=name == "unspoken")


def beside(terms: Sequence[Term], more: Sequence[Term]) -> list[Term]:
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
    """What the list changed: the rates or the exact mentions, the edits that are wrong, and the words spoiled."""
    pairs = list(zip(trial.rows, results, strict=True))
    edits = [_words(edit.after) in _words(row["text"]) for row, result in pairs for edit in result.edits]
    spoiled = sum(spoiled_words(row["text"], result.plain_text, result.text) for row, result in pairs)
    parts = [f"{_rates(trial, [r.plain_text for r in results])} → {_rates(trial, [r.text for r in results])}"]
    if mentions := [(mention, result) for row, result in pairs for mention in _mentions(row, trial)]:
        before, after = (sum(_has(getattr(r, f), mention) for mention, r in mentions) for f in ("plain_text", "text"))
        parts.append(f"exact {before} → {after} of {len(mentions)}")
    if traps := [bool(result.edits) for row, result in pairs if _is_trap(row, result)]:
        parts.append(f"traps edited {sum(traps)} of {len(traps)}")
    return ", ".join([*parts, f"edits {len(edits)}", f"wrong {edits.count(False)}", f"spoiled {spoiled}"])


def _rates(trial: Trial, texts: list[str]) -> str:
    """WER / U-WER / B-WER."""
    own = [row.get("terms", ()) for row in trial.rows]
    found = score([row["text"] for row in trial.rows], texts, () if any(own) else trial.terms, row_terms=own)
    return f"{found.wer:5.2f} / {found.u_wer:5.2f} / {found.b_wer:5.2f}"


def _mentions(row: Row, trial: Trial) -> list[str]:
    """Those that are listed. In the sets that have traps all are, though some with an ending."""
    if "said" in row:
        return [row["said"]] * (Term(row["said"]) in row["terms"])
    if "trap" in row or not row.get("mentions"):
        return row.get("mentions", [])
    listed = {term.written for term in (*row.get("terms", ()), *trial.terms)}
    return [mention for mention in row["mentions"] if mention in listed]


def _is_trap(row: Row, result: Transcript) -> bool:
    """Whether only something unspoken is listed. A neighbour counts if it is no homophone, and the model is right."""
    if "said" not in row:
        return row.get("trap", False)
    is_unlisted = Term(row["said"]) not in row["terms"]
    return is_unlisted and row["kind"] != "homophone" and _words(row["said"]) in _words(result.plain_text)


def _has(text: str, mention: str) -> bool:
    return bool(regex.search(rf"(?<!\w){regex.escape(mention)}(?![\w+#])", text))


def _words(text: str) -> str:
    return f" {' '.join(normalise(text))} "
