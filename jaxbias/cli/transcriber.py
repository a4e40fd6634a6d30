"""The part of `jaxbias transcribe` that needs JAX."""

import argparse
import contextlib
import dataclasses
from typing import Any

from jaxbias.cli import merge, options, vocab_options
from jaxbias.cli.process import terminable, uncollected
from jaxbias.engine import devices
from jaxbias.engine.reading import Standby
from jaxbias.jobs import running
from jaxbias.jobs.inputs.gathering import Inputs
from jaxbias.jobs.inputs.hosts import Host
from jaxbias.jobs.job import Run, open_job
from jaxbias.jobs.output.destination import Output
from jaxbias.jobs.output.presentation import Presentation
from jaxbias.jobs.pipeline.options import JobOptions
from jaxbias.jobs.state import settings
from jaxbias.jobs.state.encoder_states import open_decoder
from jaxbias.jobs.stored import stored_header
from jaxbias.jobs.upgrade.lists import earlier_wording
from jaxbias.models import Model
from jaxbias.models.campplus.files import load_campplus
from jaxbias.tables import VocabTables
from jaxbias.tokenizers import Tokenizer, load_tokenizer
from jaxbias.vocabulary.lists import Listing


class Transcriber:
    """Takes the inputs, the list and the flags, which have been read and checked, to their output."""

    def __init__(
        self,
        args: argparse.Namespace,
        inputs: Inputs,
        vocab: Listing | VocabTables | None,
        shown: Presentation,
        standby: Standby,
    ) -> None:
        self._args, self._inputs, self._vocab, self._shown = args, inputs, vocab, shown
        self._standby = standby
        self._resources = devices.choose_resources(
            batch_size=args.batch_size, workers=args.workers, read_timeout=args.read_timeout
        )

    def print(self) -> list[str]:
        model = self._open(self._args.model, self._args.dtype or devices.choose_dtype())
        decoding, shown = self._compile(model.tokenizer)
        format = (self._args.format or ["txt"])[0]
        return running.print_rows(self._inputs.rows, model, decoding, self._resources, format, shown, self._standby)

    def store(self, output: Output, host: Host) -> list[str]:
        """A job that has begun loads the model only if it has work. A new one stores nothing until it has loaded."""
        args = self._args
        header = None if args.overwrite else stored_header(output)
        name = settings.pinned(args.model, header)
        dtype = args.dtype or settings.begun_with("--dtype", header) or devices.choose_dtype()
        if args.speaker_model and not header:
            load_campplus(args.speaker_model, devices.choose_dtype())
        model = None if header else self._open(name, dtype)
        decoding, shown = self._compile(model.tokenizer if model else load_tokenizer(name) if self._vocab else None)
        punctuator = settings.identify_model(args.punctuate) if isinstance(args.punctuate, str) else args.punctuate
        run = Run(
            inputs=self._inputs,
            settings={
                **settings.of_model(name),
                "--dtype": dtype,
                "--punctuate": punctuator,
                "--speaker-model": args.speaker_model and settings.identify_model(args.speaker_model),
                **decoding.settings(),
            },
            synonyms=self._synonyms(header or {}, decoding),
            channels=args.channels,
            shown=shown,
            host=host,
            overwrite=args.overwrite,
            keep_states=args.keep_states,
        )
        with terminable(), contextlib.ExitStack() as stack:
            with uncollected():
                job = stack.enter_context(open_job(output, run))
            if job.skipped:
                merge.say(f"resuming: {job.skipped:,} done before, {len(job.rows):,} left")
            failures = []
            if job.rows:
                model = model or self._open(name, dtype, lazily=args.keep_states)
                tables = decoding.tables and dataclasses.replace(decoding.tables, tokenizer=model.tokenizer)
                decoding = dataclasses.replace(decoding, tables=tables, stamps=True)
                failures = running.run_job(job, model, decoding, self._resources, self._standby)
            if host.total == 1:
                job.merge()
            else:
                merge.say(
                    f"share {host.number}/{host.total} has ended; when all have, run `jaxbias merge` on the output"
                )
        return failures

    def _synonyms(self, header: dict[str, Any], decoding: JobOptions) -> settings.Settings:
        args = self._args
        if not isinstance(self._vocab, Listing) or args.where or args.vocab_columns:  # these flags make another list
            return {}
        reading = {"encoding": args.encoding, "keep_capitals": args.keep_capitals}
        return earlier_wording(header, decoding, args.vocab, args.vocab_format, **reading)

    def _open(self, name: str, dtype: str, *, lazily: bool = False) -> Model:
        with uncollected():
            model = (open_decoder if lazily else devices.open_model)(name, dtype)
        model.decoder.speaking(self._args.language)  # refuses one that it lacks
        return model

    def _compile(self, tokenizer: Tokenizer | None) -> tuple[JobOptions, Presentation]:
        """There is no tokenizer only if there is no list."""
        args, vocab = self._args, self._vocab
        with uncollected():
            tables = vocab_options.compile_vocab(vocab, tokenizer, args) if tokenizer else None
        decoding = JobOptions(
            decoding=options.decode_options(args),
            tables=tables,
            rule=vocab_options.rule_of(args),
            strict=args.strict,
            channels=args.channels,
            track=args.track,
            punctuate=args.punctuate,
            speaker_model=args.speaker_model,
            speaker_count=args.speaker_count,
        )
        terms = tables.terms if tables else ()
        usable = {term.written for term in terms}
        skipped = [term.written for term in (vocab.terms if vocab else ()) if term.written not in usable]
        return decoding, dataclasses.replace(self._shown, terms=terms, skipped=skipped)
