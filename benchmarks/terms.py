"""How many of the names in earnings calls `jaxbias terms` finds, against Earnings-21's list of them.

    python -m benchmarks.terms ../shared/earnings/test ../shared/earnings/bias_lists/oracle_list.txt

Each transcript gets a list of its own, and the counts are pooled. A rare word is a word of the reference list, under
Zipf 3.5, that the transcript has with a capital. A name is an entry of several words that the transcript has with
capitals on its first and last word. The exit status is 1 if a list has a filler or a cut-off word, or if the lists
hold under 95% of the rare words or under 70% of the names.
"""

import argparse
import collections
import re
import statistics
import sys
from pathlib import Path

from wordfreq import zipf_frequency

from jaxbias.vocabulary.documents import rank_terms, read_document

_WORD = re.compile(r"\w+(?:[-&.']\w+)*")
_FILLERS = {"uh", "um", "ah", "eh", "er", "erm", "hmm", "mm", "mhm", "huh", "uh-huh", "mm-hmm"}


def words_in(text: str) -> list[str]:
    return [word.removesuffix("'s") for word in _WORD.findall(text)]


def wanted_in(text: str, reference: list[str]) -> tuple[set[str], set[str]]:
    """The rare words and the names, in lower case."""
    capitalised = {word.lower() for word in words_in(text) if word[0].isupper()}
    rare = {word for entry in reference for word in words_in(entry) if zipf_frequency(word, "en") < 3.5}
    lower = text.lower()
    names = {
        entry
        for entry in reference
        if " " in entry and entry in lower
        for found in re.findall(rf"\b{re.escape(entry)}\b", text, re.IGNORECASE)
        if found[0].isupper() and not found.split()[-1].islower()
    }
    return rare & capitalised, names


def slips_in(text: str) -> set[str]:
    """Fillers, and the words that the transcript has only as cut off."""
    cut_off = r"\b(\w+)-(?=\s|$)"
    return _FILLERS | {*re.findall(cut_off, text.lower())} - {*re.findall(r"\w+", re.sub(cut_off, "", text.lower()))}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--max-terms", type=int, default=200)
    parser.add_argument("--misses", action="store_true", help="print what each list lacks")
    args = parser.parse_args()

    reference = args.reference.read_text().lower().splitlines()
    found, wanted, sizes, slips = collections.Counter[str](), collections.Counter[str](), [], 0
    for path in sorted(args.transcripts.glob("*.txt")):
        text = path.read_text()
        written = [term.written for term in rank_terms(read_document(path))[: args.max_terms]]
        terms = {term.lower() for term in written}
        words = {word for term in terms for word in words_in(term)}
        rare, names = wanted_in(text, reference)
        for label, want, have in [
            ("rare words, in any term", rare, words),
            ("rare words, as terms of their own", rare, terms),
            ("names of several words, whole", names, terms),
        ]:
            found[label] += len(want & have)
            wanted[label] += len(want)
        sizes.append(len(terms))
        acronyms = {word.lower() for term in written for word in words_in(term) if word.isupper()}
        slips += len(words & slips_in(text) - (acronyms & _FILLERS))  # "ER" is no filler
        if args.misses and (misses := sorted(rare - words) + sorted(names - terms)):
            print(f"{path.name}: {', '.join(misses)}")
    print(f"{len(sizes)} lists of {min(sizes)} to {max(sizes)} terms, median {statistics.median(sizes):g}")
    print(f"fillers and cut-off words: {slips}")
    for label, count in wanted.items():
        print(f"{label}: {found[label]} of {count} ({found[label] / count:.1%})")
    shares = [found[label] / count for label, count in wanted.items()]
    return int(slips > 0 or shares[0] < 0.95 or shares[-1] < 0.7)


if __name__ == "__main__":
    sys.exit(main())
