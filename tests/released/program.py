"""A user's program, written against commit b9a98b1. It uses every released name, argument and flag. Never edit it.

python program.py CHECKOUT, in an empty folder
"""

import contextlib
import dataclasses
import io
import json
import runpy
import socket
import sys
import wave
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

import jaxbias
from jaxbias.audio import SpeechGate
from jaxbias.cli import main

CHECKOUT = Path(sys.argv[1])
MODEL = str(CHECKOUT / "checkpoints" / "tiny-tdt")
speak = runpy.run_path(str(CHECKOUT / "tests" / "tones.py"))["speak"]
SAID, PLAIN = "play the kazoo", "play the casoo"


def command(line, *more, status=0):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main([*line.split(), *more]) == status, line
    return printed.getvalue()


def library():
    model = jaxbias.load_model(name=MODEL, dtype="float32", language=None)
    tokenizer = jaxbias.load_tokenizer(MODEL, blank_id=model.tokenizer.blank_id, pre_tokenizer=None)
    assert isinstance(tokenizer, jaxbias.Tokenizer) and tokenizer == model.tokenizer
    terms = jaxbias.load_vocabulary(path="terms.txt", format="text", encoding="utf-8", keep_capitals=False)
    assert terms == [jaxbias.Term(written="kazoo", readings=(), weight=None)]
    tables = jaxbias.compile_vocabulary(
        terms=terms, tokenizer=tokenizer, rule="spelling", language="en", base=None, skip_unusable=False
    )
    tables.save("saved.npz")
    tables = jaxbias.VocabTables.load("saved.npz")
    assert tables.transition.shape == (len(tables.potential), len(tokenizer)) and len(tables.completion)
    rule = jaxbias.Progressive(default_weight=1, cap=5, first_token_factor=0.9, min_tokens=1, case_sensitive=False)
    ids = [tokenizer.encode("kazoo")]
    assert jaxbias.VocabTables.from_token_sequences(ids, tokenizer, weights=[2], rule=rule).sequences[0].weight == 2

    samples = jaxbias.load_audio(path="calls/0.wav")
    encoded = model.encode([samples], gate=SpeechGate(min_rms=0.012, min_contrast_db=15))
    saved = jaxbias.EncoderOutput(
        states=np.asarray(encoded.states), lengths=encoded.lengths, decoder=model.decoder, has_speech=None
    )
    [result] = jaxbias.decode_batch(
        encoder_out=saved, vocab_tables=tables, beam_size=4, strength=None, guard=True, punctuate=None
    )
    [edit], word = result.edits, result.words[-1]
    assert (result.text, result.plain_text, tokenizer.decode(result.tokens).strip()) == (SAID, PLAIN, SAID)
    assert edit == jaxbias.Edit("kazoo", "casoo", "kazoo", edit.start, edit.end, 9)
    assert word == jaxbias.Word("kazoo", word.start, word.end, word.confidence)
    assert jaxbias.Transcript("", "", [], [], []).text == dataclasses.replace(result, text="").text
    own = jaxbias.compile_vocabulary(["Zack"], tokenizer, base=tables)
    assert jaxbias.decode_batch(saved, [own], beam_size=4)[0].text == SAID

    found = jaxbias.decode_tokens(encoder_out=saved, arrays=tables.arrays, lengths=None, beam_size=1, strength=0.0)
    assert tokenizer.decode(found.tokens[0, : found.lengths[0]].tolist()).strip() == PLAIN and found.finite.all()
    assert found.frames.shape == found.ends.shape == found.scores.shape
    arrays, state = tables.arrays, tables.arrays.start()
    assert arrays.settle(arrays.advance(state, arrays.bonus(state).argmax())) < 0 < tables.default_strength(beam_size=4)

    letters = jaxbias.Tokenizer.from_pieces(["<pad>", "|", "A", "B"], blank_id=0)
    logits, abba = 9 * np.eye(4, dtype=np.float32)[[[2, 3, 0, 3, 2]]], jaxbias.compile_vocabulary(["Abba"], letters)
    assert jaxbias.decode_batch(logits, abba, lengths=[5], frame_seconds=0.02)[0].text == "Abba"
    decoder = jaxbias.Transducer(
        params=None,
        init=lambda params: jnp.zeros(()),
        predict=lambda params, state, token: (state, state),
        joint=lambda params, frame, output: jnp.append(frame, 0.0),
        blank_id=0,
        durations=(1,),
    )
    assert jaxbias.decode_batch(jaxbias.EncoderOutput(logits, [5], decoder), abba)[0].text == "Abba"

    punctuator = jaxbias.load_punctuator(name=None)
    assert isinstance(punctuator, jaxbias.Punctuator) and punctuator.batch(["thank you"]) == [punctuator("thank you")]

    stream = jaxbias.Stream(
        model=model, vocab_tables=tables, beam_size=1, strength=None, guard=True, delay=2, interval=5
    )
    update = stream.feed(samples=samples)
    assert update == (update.committed, update.tentative) and stream.finish().text == SAID

    rows = jaxbias.transcribe(
        paths="calls",
        vocab="terms.txt",
        model=model.replicate(jax.devices()[:1]),
        dtype=None,
        language="en",
        beam_size=1,
        strength=None,
        guard=True,
        channels="mix",
        punctuate=str.upper,
        batch_size=1,
        workers=1,
    )
    [row] = rows
    assert row["plain_text"] == PLAIN.upper() and row["pred_text"].lower() == SAID
    assert row["words"][0].keys() >= {"text", "start", "end", "confidence"}
    assert row["edits"][0].keys() >= {"term", "before", "after", "start", "end", "offset"}
    try:
        jaxbias.load_audio("missing.wav")
    except jaxbias.InputError as error:
        assert isinstance(error, ValueError)
    else:
        raise AssertionError("a missing file was read")


def family():
    """What docs/models.md imports for a new family."""
    from jaxbias.models import FAMILIES
    from jaxbias.models.features import LogMel
    from jaxbias.models.layers import Linear
    from jaxbias.models.model import Model
    from jaxbias.search import AttentionDecoder, Transducer, ctc_decoder

    def load(checkpoint, dtype, language):
        decoder = ctc_decoder(blank_id=0, tokenizer=checkpoint.tokenizer(None), frame_seconds=0.01)
        return Model((LogMel(80),), decoder, max_seconds=30)

    before, FAMILIES["ParakeetForTDT"] = FAMILIES["ParakeetForTDT"], load
    assert jaxbias.load_model(MODEL, language="en").encode([speak("a")]).states.shape[-1] == 80
    FAMILIES["ParakeetForTDT"] = before
    assert Linear(2, 3).weight.shape == (3, 2) and Transducer is jaxbias.Transducer and AttentionDecoder


def commands():
    reading = "--vocab-format text --encoding utf-8 --keep-capitals --strict"
    rule = "--rule progressive --default-weight 2 --cap 5 --first-token-factor 0.9 --min-tokens 1 --case-sensitive"
    model = "--dtype float32 --language en", "--model", MODEL
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    hosts = f"--shard 0/1 --distributed --coordinator 127.0.0.1:{port}"  # this must come before JAX starts
    machine = "--batch-size 1 --workers 1 --read-timeout 120"
    command(f"transcribe in.jsonl --vocab terms.txt -o out.jsonl {hosts} {machine} {model[0]}", *model[1:])
    command("merge out.jsonl")
    assert json.loads(Path("out.jsonl").read_text())["pred_text"] == SAID
    search = "--beam 1 --strength 2 --no-guard --channels 0 --overwrite --punctuate"
    output = "--output-dir out --format txt,json,srt,vtt,html"
    command(f"transcribe calls --vocab terms.txt {output} {reading} {rule} {search} {model[0]}", *model[1:])
    assert {path.suffix for path in Path("out").glob("0.wav.*")} == {".txt", ".json", ".srt", ".vtt", ".html"}
    command(f"transcribe in.jsonl --vocab terms.txt --output out.jsonl {machine} {model[0]}", *model[1:])

    tokenizer = "--tokenizer", f"{MODEL}/tokenizer.json", "--blank-id", "0", "--pre-tokenizer", "gpt2"
    assert "kazoo" in command(f"compile terms.txt -o t.npz --list-sequences {reading} {rule} --language en", *model[1:])
    assert "errors: 0" in command(f"check terms.txt {reading} --language en", *model[1:])
    for name in "check terms.txt", "compile terms.txt --output u.npz":
        with contextlib.suppress(AssertionError):  # they may refuse this tokenizer's blank, but not the flags
            command(name, *tokenizer)
    assert json.loads(command(f"eval out.jsonl --vocab terms.txt --numbers --json --top 3 --csv e.csv {reading}"))
    tuning = f"tune in.jsonl --vocab terms.txt --numbers --json --beams 1 --strengths 1,2 --no-guard {reading} {rule}"
    assert len(json.loads(command(f"{tuning} {model[0]}", *model[1:]))["trials"]) == 2
    punctuation = str(CHECKOUT / "checkpoints" / "punctuation-en")
    assert command("punctuate terms.txt --paragraphs --encoding utf-8 --model", punctuation).startswith("Kazoo")

    sys.argv = ["export_tables.py", "terms.txt", "-o", "exported.npz", "--model", MODEL]
    with contextlib.suppress(SystemExit):
        runpy.run_path(str(CHECKOUT / "tools" / "export_tables.py"), run_name="__main__")
    assert jaxbias.VocabTables.load("exported.npz").terms == (jaxbias.Term("kazoo"),)


Path("calls").mkdir()
with wave.open("calls/0.wav", "wb") as file:
    file.setparams((1, 2, 16000, 0, "NONE", ""))
    file.writeframes((speak(SAID) * 32767).astype("<i2").tobytes())
Path("terms.txt").write_text("kazoo\n")
Path("in.jsonl").write_text(json.dumps({"audio_filepath": "calls/0.wav", "text": SAID}) + "\n")
commands()
library()
family()
print("all is well")
