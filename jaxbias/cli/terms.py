"""Makes a ranked list of the names, acronyms, product codes and rare words in some documents.

Look the list over before you give it to --vocab. The exit status is 1 if a document could not be read.
"""

import argparse
import csv
import io
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from jaxbias.cli.options import language_code
from jaxbias.cli.vocab_options import add_sheet_options
from jaxbias.errors import InputError
from jaxbias.io import storage
from jaxbias.vocabulary import japanese
from jaxbias.vocabulary.documents import RankedTerm, is_document, rank_terms, read_document
from jaxbias.vocabulary.documents.reading import FORMATS
from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.frequency import word_frequencies, zipf
from jaxbias.vocabulary.spellings import spell
from jaxbias.vocabulary.term import Term

if TYPE_CHECKING:
    from jaxbias.review.sheet import ListLines, ListSheet

_HEADER = ("written", "count", "kind", "readings")
_MOST_NAMED = 5

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("documents", nargs="+", type=Path, metavar="DOC", help=f"{FORMATS}, or a folder of them")
    target = parser.add_mutually_exclusive_group()
    target.add_argument("-o", "--output", type=Path, metavar="FILE", help="a .csv file (default: standard output)")
    target.add_argument("--into", type=Path, metavar="LIST", help="add the terms that this list lacks, keeping its own")
    parser.add_argument("--overwrite", action="store_true", help="replace the list if it exists, with your edits")
    parser.add_argument("--max-terms", type=int, default=200, metavar="N", help="keep the best N (default: 200)")
    parser.add_argument(
        "--language", type=language_code, default="en", metavar="CODE", help="of the documents (default: en)"
    )
    add_sheet_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.max_terms < 1:
        raise InputError(f"--max-terms is {args.max_terms}; give 1 or more")
    if (args.where or args.vocab_columns) and not args.into:
        raise InputError("--where and --vocab-columns describe the list of --into; give that too")
    if args.into:
        _open_list(args)  # A fault in it is named before the documents are read.
    paths = _documents(args.documents, args.output, args.into)
    if args.output and (args.output.suffix.lower() != ".csv" or args.output.is_dir()):
        raise InputError(f"the list is a CSV file, so {args.output} will not do; give a name such as terms.csv")

    texts = []
    for path in paths:
        try:
            texts.append(read_document(path, encoding=args.encoding, language=args.language))
        except InputError as error:
            if len(paths) == 1:
                raise
            logger.warning("skipping %s", error)
        else:
            _check_language(path, texts[-1], args.language)
    if not texts:
        raise InputError(f"there is no document that can be read; give {FORMATS}")

    terms = rank_terms((paragraph for text in texts for paragraph in text), args.language)
    if not terms:
        raise InputError("the text has no names, acronyms, codes or rare words, so there is no list to write")
    kept = terms[: args.max_terms]
    if args.into:
        _add(kept, args)
    elif args.output:
        _save(_table(kept), args.output, overwrite=args.overwrite)
        logger.info("wrote %s to %s", f"{len(kept):,} terms" if len(kept) > 1 else "1 term", args.output)
    else:
        sys.stdout.write(_table(kept))
    if len(terms) > len(kept):
        logger.info("--max-terms %d would keep all the terms", len(terms))
    return int(len(texts) < len(paths))


def _open_list(args: argparse.Namespace) -> "ListSheet | ListLines":
    from jaxbias.review.sheet import ListLines, ListSheet

    if (suffix := args.into.suffix.lower()) in (".csv", ".tsv"):
        return ListSheet(args.into, args.encoding, args.vocab_columns, args.where)
    if suffix not in ("", ".txt") or args.where or args.vocab_columns:
        raise InputError(f"{args.into} cannot take new rows and keep all that it has; save it as .csv")
    return ListLines(args.into, args.encoding)


def _add(found: list[RankedTerm], args: argparse.Namespace) -> None:
    """The list is read again, as it may have learned meanwhile. A form that it has as a reading is not new."""
    from jaxbias.review.memory import locked

    with locked(args.into):
        grown = _open_list(args)
        known = {
            *spell(grown.terms)[0],
            *(fold(form) for each in grown.terms for form in (each.written, *each.readings)),
        }
        new = [Term(term.written, term.readings) for term in found if fold(term.written) not in known]
        grown.save(new)
    logger.info("%d of the %d terms are new to %s", len(new), len(found), grown.path)


def _documents(inputs: list[Path], output: Path | None, grown: Path | None) -> list[Path]:
    """Each file once. A folder may hold the list of an earlier run, which is no document."""
    found: dict[Path, Path] = {}
    for given in inputs:
        if not given.exists():
            raise InputError(f"there is no file or folder {given}; check the path")
        for path in _in_folder(given) if given.is_dir() else [given]:
            if grown and path.resolve() == grown.resolve():
                continue
            if not (output and output.exists() and path.exists() and path.samefile(output)):
                found.setdefault(path.resolve(), path)
            elif path == given or not path.read_bytes().removeprefix(b"\xef\xbb\xbf").startswith(_HEADER[0].encode()):
                raise InputError(f"{output} is one of the documents; give -o another name")
    return list(found.values())


def _in_folder(folder: Path) -> Iterator[Path]:
    """Hidden files, and those with which Office locks an open document, are passed over in silence."""
    names = [Path(name) for name in storage.find(str(folder))]
    shown = [name for name in names if not any(part.startswith((".", "~$")) for part in name.parts)]
    if others := [str(name) for name in shown if not is_document(name)]:
        more = f" and {len(others) - _MOST_NAMED:,} more" if len(others) > _MOST_NAMED else ""
        logger.warning("%s: skipping files of other formats: %s%s", folder, ", ".join(others[:_MOST_NAMED]), more)
    return (folder / name for name in shown if is_document(name))


def _check_language(path: Path, paragraphs: list[str], language: str) -> None:
    """In the wrong language every word is rare, and the list would be full of ordinary ones."""
    if 2 * sum(map(japanese.has_kana, paragraphs)) > len(paragraphs) and not japanese.is_read(language):
        remedy = japanese.INSTALL + ", and give" if not japanese.is_read("ja") else "give"
        logger.warning("%s is in Japanese; to find its terms in kanji and kana, %s --language ja", path, remedy)
    words = [word for paragraph in paragraphs for word in paragraph.split() if word.isalpha() and word.islower()]
    if (
        len(words) >= 20
        and word_frequencies(language)
        and sum(zipf(word, language) >= 4 for word in words) < len(words) / 2
    ):
        logger.warning("%s does not seem to be in the language %r; name its own with --language", path, language)


def _table(terms: list[RankedTerm]) -> str:
    """A term starts with a letter or a digit, so no cell can act as a formula."""
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([_HEADER, *((*term, "|".join(term.readings)) for term in terms)])
    return table.getvalue()


def _save(table: str, path: Path, *, overwrite: bool) -> None:
    data = table.encode("utf-8-sig")  # Excel needs the mark to read accents
    if path.exists() and not overwrite and path.read_bytes() != data:
        raise InputError(f"{path} holds another list, perhaps with your edits; give -o a new name, or add --overwrite")
    storage.write(str(path), [data])
