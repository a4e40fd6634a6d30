"""What a list does for Japanese, with and without the dictionary.

    python -m benchmarks.japanese CACHE [--model M] [--dtype D] [--data ../shared/japanese] [--no-dictionary]

CACHE is a folder for the model's encoder states. One list has the words of the clips. The other has 200 words of the
same kind that no clip has, drawn from the 20,000 commonest of the language, so that many sound like what is spoken.
"""

import argparse
import itertools
import random
import sys
from pathlib import Path

import regex

import jaxbias
from benchmarks.encoded import Row, batches, read_rows
from jaxbias.engine.devices import open_model
from jaxbias.evaluation import score
from jaxbias.vocabulary.frequency import word_frequencies
from support.paths import SHARED

_TERM = regex.compile(r"\p{Han}{2,}|[\p{Katakana}ー]{3,}")


def unspoken(rows: list[Row], count: int = 200) -> list[str]:
    said = "".join(row["text"] for row in rows)
    words = filter(_TERM.fullmatch, itertools.islice(word_frequencies("ja"), 20_000))
    return random.Random(0).sample([word for word in words if word not in said], count)


def figures(rows: list[Row], texts: list[str]) -> str:
    exact = [mention in text for row, text in zip(rows, texts, strict=True) for mention in row["mentions"]]
    return f"exact {sum(exact)} of {len(exact)}, CER {score([row['text'] for row in rows], texts, []).wer:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--model", default="openai/whisper-base")
    parser.add_argument("--dtype", help="(default: as for a job)")
    parser.add_argument("--data", type=Path, default=SHARED / "japanese")
    parser.add_argument("--no-dictionary", action="store_true", help="run as if the japanese extra were missing")
    args = parser.parse_args()
    if args.no_dictionary:
        sys.modules["sudachipy"] = None
    model, rows = open_model(args.model, args.dtype), read_rows(args.data / "manifest.jsonl")
    for name, terms in ("spoken", jaxbias.load_vocabulary(args.data / "terms.txt")), ("unspoken", unspoken(rows)):
        tables = jaxbias.compile_vocabulary(terms, model.tokenizer, language="ja")
        decoded = (
            jaxbias.decode_batch(batch, tables, language="ja", beam_size=4)
            for batch in batches(model, rows, args.cache, 4)
        )
        results = list(itertools.chain.from_iterable(decoded))[: len(rows)]
        before, after = ([getattr(each, field) for each in results] for field in ("plain_text", "text"))
        print(f"{name}: {figures(rows, before)} → {figures(rows, after)}", flush=True)


if __name__ == "__main__":
    main()
