"""Tries a list at several strengths and beams on labelled recordings, which are encoded once, and recommends flags."""

import argparse
from collections.abc import Callable

from jaxbias.cli import options, vocab_options
from jaxbias.cli.eval import add_scoring_options
from jaxbias.engine.options import checked_beam, checked_strength
from jaxbias.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", metavar="MANIFEST.jsonl", help="rows with audio_filepath and text")
    add_scoring_options(parser)
    group = parser.add_argument_group("search")
    beams, strengths = _several(options.checked(int, checked_beam)), _several(options.checked(float, checked_strength))
    group.add_argument("--beams", type=beams, default="1,4,8", metavar="K,...", help="default: %(default)s")
    group.add_argument("--strengths", type=strengths, metavar="S,...", help="default: from half to twice the default")
    options.add_decode_options(parser, without=("beam_size", "strength"))
    vocab_options.add_vocab_options(parser)
    options.add_model_options(parser)
    vocab_options.add_rule_options(parser)


def run(args: argparse.Namespace) -> int:
    from jaxbias.evaluation.references import read_labelled
    from jaxbias.writers import dumps

    vocab = vocab_options.read_vocab(args)
    rows, references = read_labelled(args.manifest, encoding=args.encoding)
    if not (vocab and vocab.terms) and not any(row.has_terms for row in rows):
        raise InputError("there are no terms to tune; give --vocab, or rows with 'terms'")

    from jaxbias.engine.devices import open_model
    from jaxbias.evaluation.tuning import tune
    from jaxbias.jobs.pipeline.options import JobOptions

    model = open_model(args.model, args.dtype)
    decoding = JobOptions(
        decoding=options.decode_options(args),
        tables=vocab_options.compile_vocab(vocab, model.tokenizer, args),
        rule=vocab_options.rule_of(args),
        strict=args.strict,
    )
    tuning = tune(
        rows, references, model, decoding, beam_sizes=args.beams, strengths=args.strengths, numbers=args.numbers
    )
    print(dumps(tuning.to_json()) if args.json else tuning.to_text())
    return int(tuning.rows < len(rows))


def _several(parse: Callable[[str], options.Number]) -> Callable[[str], list[options.Number]]:
    return lambda text: sorted({parse(part) for part in text.strip(", ").split(",")})
