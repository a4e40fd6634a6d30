"""Trains a punctuation model on plain punctuated text: a new BERT, or an encoder from the hub.

    python tools/train_punctuation.py TEXT... -o FOLDER [--held-out TEXT...] [--base MODEL]

FOLDER loads in jaxbias and in transformers. Run the same command again to resume from its last checkpoint.

Axes: N tokens in the corpus, B windows in a batch, T tokens in a window, M masked tokens in a window, L labels.
"""

import argparse
import collections
import dataclasses
import functools
import hashlib
import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import tokenizers
from flax import nnx
from num2words import num2words
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from jaxbias.cli.options import number
from jaxbias.errors import InputError
from jaxbias.evaluation.punctuation import punctuation_f1
from jaxbias.io.text_files import decode_text
from jaxbias.models.bert.files import load_encoder, load_text_tokenizer, save_classifier
from jaxbias.models.bert.network import Bert, BertConfig, TokenClassifier
from jaxbias.models.checkpoint import named_weights
from jaxbias.punctuation.labels import RUPUNCT, Case, Label, read_labels, wants_capital_after
from jaxbias.punctuation.punctuator import Punctuator
from jaxbias.punctuation.windows import NO_TOKEN, sub_tokens

CHECKPOINT = "training-state.safetensors"
CHECKPOINT_VERSION = "1"
FREE_ON_RESUME = ("texts", "held_out", "encoding", "output", "save_every")
NO_LABEL = -1  # on every sub-token of a word but the first
SHORT_WINDOWS = 0.2  # the share that is cut to a random length, as short clips are
EMBEDDING_SCALE = 0.1  # at BERT's 0.02, the first steps of training wipe out the positions
LABEL_NAMES = {label: name for name, label in RUPUNCT.labels.items()}


class Corpus(NamedTuple):
    tokens: jax.Array  # [N]
    labels: jax.Array  # [N]
    marked: jax.Array  # [L]: whether a label has a mark
    opener: int  # [CLS]
    closer: int  # [SEP]
    mask: int  # [MASK]


def spoken_english(text: str) -> str:
    """`text` as speech models that write no punctuation spell it: numbers in words, and no hyphens."""

    def say(match: re.Match[str]) -> str:
        number, ordinal = match[1].replace(",", ""), match[2] and "." not in match[1]
        kind = "ordinal" if ordinal else "year" if re.fullmatch(r"(19|20)\d\d", number) else "cardinal"
        return " " + num2words(number, to=kind).replace(",", "") + " percent" * bool(match[3]) + " "

    text = re.sub(r"[$€£]?(\d{1,15}(?:,\d{3}){0,4}(?:\.\d+)?)(st|nd|rd|th)?(%)?", say, text)
    return re.sub(r" +(?=[.,?!:;])", "", re.sub(r"(?<=\w)-(?=\w)", " ", text))


def with_own_case(labelled: list[tuple[str, Label]]) -> list[tuple[str, Label]]:
    """Gives a word that opens a sentence the case that it usually has inside one.

    The punctuator capitalises such words itself. A model that did so too would write "so, And" when in doubt.
    """
    opens = [True, *(wants_capital_after(word + label.mark) for word, label in labelled[:-1])]
    cases: dict[str, collections.Counter[Case]] = collections.defaultdict(collections.Counter)
    for (word, label), first in zip(labelled, opens, strict=True):
        if not first:
            cases[word][label.case] += 1
    return [
        (word, Label(cases[word].most_common(1)[0][0], label.mark) if first and word in cases else label)
        for (word, label), first in zip(labelled, opens, strict=True)
    ]


def new_tokenizer(words: list[str], size: int) -> tokenizers.Tokenizer:
    """WordPiece that splits at whitespace only, so that "we're" is one token and can carry its own label."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer(strip_accents=False)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.decoder = tokenizers.decoders.WordPiece()
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    trainer = tokenizers.trainers.WordPieceTrainer(vocab_size=size, special_tokens=specials, show_progress=False)
    tokenizer.train_from_iterator(words, trainer)
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return tokenizer


def initialise(network: nnx.Module, seed: int) -> None:
    """Random matrices that about halve their input, and norms and biases that change nothing."""
    random = np.random.default_rng(seed)
    for name, weight in named_weights({"": network}).items():
        if len(weight.shape) > 1:
            weight.set_value(random.normal(0, 0.5 / weight.shape[1] ** 0.5, weight.shape).astype(np.float32))
        else:
            weight.set_value(np.full(weight.shape, name.endswith("LayerNorm.weight"), np.float32))


def attend_to_neighbours(bert: Bert) -> None:
    """Starts the heads looking 1, -1, 2, -2... tokens ahead, which a small corpus is slow to teach.

    The first features of a position are waves. A key copies them, and a query turns them by its head's offset.
    """
    heads = bert.config.num_attention_heads
    size = bert.config.hidden_size // heads
    rates = np.geomspace(2.4, 0.1, min(size // 2, 8))  # radians a token
    waves = slice(2 * len(rates))

    words = bert.embeddings.word_embeddings.weight.get_value()
    positions = bert.embeddings.position_embeddings.weight.get_value()
    angles = np.outer(np.arange(len(positions)), rates)
    words *= EMBEDDING_SCALE / words.std()
    words[:, waves] = positions[:] = bert.embeddings.token_type_embeddings.weight.get_value()[:] = 0
    positions[:, waves] = 2 * EMBEDDING_SCALE * np.hstack([np.cos(angles), np.sin(angles)])
    for depth, layer in enumerate(bert.encoder["layer"], 1):
        attention, sharpness = layer.attention["self"], 0.55 * size**0.25 / depth**0.5  # later layers see wider
        queries, keys = (part.weight.get_value().reshape(heads, size, -1) for part in (attention.query, attention.key))
        keys[:, waves, waves] = sharpness * np.eye(waves.stop)
        for head in range(heads):
            turn = rates * (head // 2 + 1) * (-1) ** head
            cos, sin = np.diag(np.cos(turn)), np.diag(np.sin(turn))
            queries[head, waves, waves] = sharpness * np.block([[cos, -sin], [sin, cos]])


def new_classifier(args: argparse.Namespace, vocab_size: int, labels: tuple[str, ...]) -> TokenClassifier:
    config = BertConfig(
        vocab_size=vocab_size,
        hidden_size=args.width,
        num_hidden_layers=args.layers,
        num_attention_heads=args.heads,
        intermediate_size=4 * args.width,
        max_position_embeddings=args.window,
        hidden_dropout_prob=args.dropout,
    )
    model = TokenClassifier(Bert(config), labels)
    initialise(model, args.seed)
    attend_to_neighbours(model.bert)
    return model


def classifier_on_base(args: argparse.Namespace, labels: tuple[str, ...]) -> TokenClassifier:
    """A new head on the encoder. It keeps only the positions that it trains on, so it is run on such windows too."""
    bert = load_encoder(args.base)
    if args.window > bert.config.max_tokens:
        raise InputError(f"--window is {args.window}, but {args.base} takes at most {bert.config.max_tokens} tokens")
    bert.config = dataclasses.replace(bert.config, max_position_embeddings=bert.config.first_position + args.window)
    positions = bert.embeddings.position_embeddings.weight
    positions.set_value(positions[: bert.config.max_position_embeddings])
    model = TokenClassifier(bert, labels)
    initialise(model.classifier, args.seed)
    return model


def make_corpus(labelled: list[tuple[str, Label]], tokenizer: tokenizers.Tokenizer, names: tuple[str, ...]) -> Corpus:
    tokens, places = sub_tokens(tokenizer, [word for word, _ in labelled], RUPUNCT)
    ids = np.array([names.index(LABEL_NAMES[label]) for _, label in labelled])
    labels = np.full(len(tokens), NO_LABEL)
    labels[places[places != NO_TOKEN]] = ids[places != NO_TOKEN]
    mask = tokenizer.token_to_id("[MASK]") or tokenizer.token_to_id("<mask>")
    marked = [bool(RUPUNCT.labels[name].mark) for name in names]
    return Corpus(jnp.asarray(tokens), jnp.asarray(labels), jnp.asarray(marked), *tokenizer.encode("").ids, mask)


def sample(key: jax.Array, corpus: Corpus, batch: int, window: int) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Windows from anywhere in the corpus: tokens[B, T], labels[B, T] and lengths[B]."""
    start_key, short_key, length_key = jax.random.split(key, 3)
    places = jnp.arange(window)
    sources = jax.random.randint(start_key, (batch, 1), 0, len(corpus.tokens) - window) + places
    short = jax.random.bernoulli(short_key, SHORT_WINDOWS, (batch,))
    lengths = jnp.where(short, jax.random.randint(length_key, (batch,), 3, window), window)
    inside = (places > 0) & (places < lengths[:, None] - 1)
    tokens = jnp.where(inside, corpus.tokens[sources], jnp.where(places == 0, corpus.opener, corpus.closer))
    return tokens, jnp.where(inside, corpus.labels[sources], NO_LABEL), lengths


def cross_entropy(logits: jax.Array, targets: jax.Array, weights: jax.Array) -> jax.Array:
    """The weighted mean over logits[..., classes], targets[...] and weights[...]."""
    losses = optax.softmax_cross_entropy_with_integer_labels(logits, jnp.where(weights, targets, 0))
    return jnp.sum(losses * weights) / jnp.maximum(weights.sum(), 1)


def loss(classifier: TokenClassifier, key: jax.Array, corpus: Corpus, args: argparse.Namespace) -> jax.Array:
    """The loss on the labels. With --mask, some tokens are hidden and must be guessed too, as in BERT's own training.

    That second task is what keeps a new model from learning a small corpus by heart.
    """
    sample_key, mask_key, rate_key, dropout_key = jax.random.split(key, 4)
    tokens, labels, lengths = sample(sample_key, corpus, args.batch_size, args.window)

    # Each window hides between none and twice the mean share, so that unmasked text is familiar too.
    most = round(2 * args.mask * args.window)
    rows = jnp.arange(args.batch_size)[:, None]
    places = jax.random.randint(mask_key, (args.batch_size, most), 1, lengths[:, None] - 1)  # [B, M]
    counts = jax.random.uniform(rate_key, (args.batch_size, 1)) * 2 * args.mask * lengths[:, None]
    hidden = jnp.arange(1, most + 1) <= counts  # [B, M]
    shown = tokens.at[rows, jnp.where(hidden, places, args.window)].set(corpus.mask, mode="drop")

    states = classifier.bert(shown, lengths, rngs=nnx.Rngs(dropout_key))
    weights = (labels != NO_LABEL) * jnp.where(corpus.marked[labels], args.mark_weight, 1)
    total = cross_entropy(classifier.classifier(states), labels, weights)
    if most:
        guesses = states[rows, places] @ classifier.bert.embeddings.word_embeddings.weight[...].T  # [B, M, tokens]
        total += args.guess_weight * cross_entropy(guesses, tokens[rows, places], hidden)
    return total


def quick(params: nnx.State) -> nnx.State:
    """The layers' matrices in bfloat16 where that is faster. Sums, and what the optimizer holds, stay float32."""
    dtype = jnp.float32 if jax.default_backend() == "cpu" else jnp.bfloat16
    return jax.tree.map_with_path(
        lambda path, weight: weight.astype(dtype) if weight.ndim > 1 and "encoder" in str(path) else weight, params
    )


def save_checkpoint(path: Path, step: int, state: optax.Params, recipe: str) -> None:
    arrays = {str(index): np.asarray(leaf) for index, leaf in enumerate(jax.tree.leaves(state))}
    unfinished = path.with_suffix(".partial")
    save_file(arrays, unfinished, {"version": CHECKPOINT_VERSION, "step": str(step), "recipe": recipe})
    unfinished.replace(path)


def checkpoint_step(path: Path, recipe: str) -> int:
    """The step to go on from, which is 0 for a new folder. Refuses to write over anything but the same run."""
    if not path.exists():
        if (path.parent / "model.safetensors").exists():
            raise InputError(f"{path.parent} holds a model but no {path.name} to resume; choose another folder")
        return 0
    try:
        with safe_open(path, "numpy") as file:
            notes = file.metadata()
    except SafetensorError as error:
        raise InputError(f"cannot read {path} ({error}); copy it again, or start anew in another folder") from error
    if (notes["version"], notes["recipe"]) != (CHECKPOINT_VERSION, recipe):
        raise InputError(f"{path} is from other text or options ({notes['recipe']}); use those, or another folder")
    return int(notes["step"])


def load_checkpoint(path: Path, like: optax.Params) -> optax.Params:
    structure = jax.tree.structure(like)
    with safe_open(path, "numpy") as file:
        return jax.tree.unflatten(structure, [file.get_tensor(str(index)) for index in range(structure.num_leaves)])


def read_texts(paths: list[Path], encoding: str) -> list[str]:
    texts = []
    for path in (file for name in paths for file in (sorted(name.glob("*.txt")) if name.is_dir() else [name])):
        try:
            texts.append(decode_text(path.read_bytes(), encoding))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return texts


def train(args: argparse.Namespace) -> None:
    held_out = read_texts(args.held_out, args.encoding)
    texts = [text for text in read_texts(args.texts, args.encoding) if text not in held_out]
    if args.spoken_english:
        texts += [spoken_english(text) for text in texts]
    labelled = [pair for text in texts for pair in read_labels(text)]
    if len(labelled) <= args.window or not any(label.mark for _, label in labelled):
        raise InputError(f"training needs punctuated text of over {args.window} words; found {len(labelled)} words")
    labelled = with_own_case(labelled)
    names = tuple(sorted({LABEL_NAMES[label] for _, label in labelled}))

    options = {name: value for name, value in vars(args).items() if name not in FREE_ON_RESUME}
    recipe = json.dumps(options | {"text": hashlib.sha256("".join(texts).encode()).hexdigest()[:12]})
    checkpoint = args.output / CHECKPOINT
    first_step = checkpoint_step(checkpoint, recipe)

    args.output.mkdir(parents=True, exist_ok=True)
    if args.base:
        classifier = classifier_on_base(args, names)
        tokenizer = load_text_tokenizer(args.base, classifier.bert.config)
    else:
        if not first_step:  # training a tokenizer breaks ties at random, so a resumed run must reuse it
            tokenizer = new_tokenizer([word for word, _ in labelled], args.vocab_size)
            tokenizer.save(str(args.output / "tokenizer.json"))
        tokenizer = tokenizers.Tokenizer.from_file(str(args.output / "tokenizer.json"))
        classifier = new_classifier(args, tokenizer.get_vocab_size(), names)
    corpus = make_corpus(labelled, tokenizer, names)

    counts = np.bincount(np.asarray(corpus.labels)[corpus.labels != NO_LABEL], minlength=len(names)) + 1
    classifier.classifier.bias.set_value(np.log(counts / counts.sum(), dtype=np.float32))  # starts at the prior

    graph, params = nnx.split(classifier)
    schedule = optax.warmup_cosine_decay_schedule(0, args.learning_rate, args.steps // 20, args.steps)
    matrices = functools.partial(jax.tree.map, lambda weight: weight.ndim > 1)
    optimizer = optax.chain(
        optax.clip_by_global_norm(1), optax.adamw(schedule, b2=0.98, weight_decay=args.weight_decay, mask=matrices)
    )
    state = (params, optimizer.init(params))
    if first_step:
        state = load_checkpoint(checkpoint, state)
        print(f"resuming from step {first_step}", flush=True)

    @jax.jit
    def advance(state: optax.Params, corpus: Corpus, start: int, stop: int) -> tuple[optax.Params, jax.Array]:
        """Runs the steps from `start` to `stop` on the device. Returns the new state and the mean loss."""

        def step(index: jax.Array, carry: tuple[optax.Params, jax.Array]) -> tuple[optax.Params, jax.Array]:
            (params, moments), total = carry
            key = jax.random.fold_in(jax.random.key(args.seed), index)
            value, gradients = jax.value_and_grad(lambda p: loss(nnx.merge(graph, quick(p)), key, corpus, args))(params)
            updates, moments = optimizer.update(gradients, moments, params)
            return (optax.apply_updates(params, updates), moments), total + value / (stop - start)

        return jax.lax.fori_loop(start, stop, step, (state, jnp.zeros(())))

    for start in range(first_step, args.steps, args.save_every):
        stop = min(start + args.save_every, args.steps)
        state, mean_loss = advance(state, corpus, start, stop)
        save_checkpoint(checkpoint, stop, state, recipe)
        classifier = nnx.merge(graph, state[0])
        save_classifier(args.output, classifier, tokenizer)
        scores = punctuation_f1(held_out, Punctuator(classifier, tokenizer).batch) if held_out else {}
        print(f"step {stop}: loss {mean_loss:.3f}", *(f"{k} {v:.3f}" for k, v in scores.items()), sep=", ", flush=True)
    if first_step == args.steps:  # an earlier run may have ended between its last checkpoint and the model
        save_classifier(args.output, nnx.merge(graph, state[0]), tokenizer)


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add, positive, amount, share = parser.add_argument, number(int, 1), number(float, 0), number(float, 0, 0.5)
    add("texts", nargs="+", type=Path, metavar="TEXT", help="files of punctuated text, or folders of *.txt")
    add("-o", "--output", required=True, type=Path, metavar="FOLDER", help="for the model and its checkpoint")
    add("--held-out", nargs="+", type=Path, default=[], metavar="TEXT", help="scored at checkpoints, never trained on")
    add("--encoding", default="utf-8", help="of the text, such as cp1252")
    add("--base", metavar="MODEL", help="a BERT or XLM-RoBERTa encoder to fine-tune: a folder or a hub name")
    add("--spoken-english", action="store_true", help="also train on a copy with numbers in words and no hyphens")
    add("--steps", type=positive, default=10_000)
    add("--save-every", type=positive, default=2000, metavar="STEPS")
    add("--batch-size", type=positive, default=128, help="windows in a step")
    add("--window", type=number(int, 8), default=64, help="tokens that the model sees at once")
    add("--learning-rate", type=amount, default=1e-3, help="the peak; about 1e-4 suits --base")
    add("--weight-decay", type=amount, default=0.1)
    add("--mask", type=share, default=0.15, help="the share of tokens that are hidden; 0 suits --base")
    add("--guess-weight", type=amount, default=0.3, help="of the loss on hidden tokens, beside that on labels")
    add("--mark-weight", type=amount, default=1.0, help="of the loss on words with a mark; more gives more marks")
    add("--seed", type=number(int, 0), default=0)
    add = parser.add_argument_group("the size of a new model").add_argument
    add("--vocab-size", type=positive, default=6000)
    add("--layers", type=positive, default=4)
    add("--width", type=positive, default=256)
    add("--heads", type=positive, default=8)
    add("--dropout", type=share, default=0.1)
    args = parser.parse_args(argv)
    if args.width % (2 * args.heads):
        parser.error("--width must be a multiple of twice --heads")
    try:
        train(args)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
