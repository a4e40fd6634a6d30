"""A compiled list."""

import dataclasses
import functools
import hashlib
import math
import numbers
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from jaxbias.errors import TablesError, VocabularyError
from jaxbias.tables import storage, strength
from jaxbias.tables.packed import Floats, Ints, Packed
from jaxbias.tables.token_rules import Progressive, TokenSequence, compile_sequences, options_of, rule_name
from jaxbias.tokenizers import Tokenizer
from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.matcher import Matcher
from jaxbias.vocabulary.spellings import beside, spell
from jaxbias.vocabulary.term import Term

if TYPE_CHECKING:
    from jaxbias.search import Automaton

_LONG_LIST = 20


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class VocabTables:
    """A list of terms, compiled for one tokenizer. Make it with `compile_vocabulary` or `load`.

    Attributes:
        terms: the list, without those of `base`.
        tokenizer: the one that it was compiled for.
        rule: "spelling", "token" or "progressive".
        language: whose word frequencies it follows.
        packed: its arrays on the host.
        sequences: the token ids and weights that the token and progressive rules boost.
        base: the common list that this one adds to, if any.
        progressive: the options of that rule. Tables of version 1 do not hold them.
    """

    terms: tuple[Term, ...]
    tokenizer: Tokenizer
    rule: str
    language: str
    packed: Packed
    sequences: tuple[TokenSequence, ...] = ()
    base: "VocabTables | None" = None
    progressive: Progressive | None = None

    def __repr__(self) -> str:
        return f"VocabTables({len(self.terms)} terms, {len(self.potential)} states, rule={self.rule!r})"

    def __getstate__(self) -> dict[str, object]:
        """Without what is cached, which is large or lives on a device."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @classmethod
    def from_token_sequences(
        cls,
        sequences: Iterable[Sequence[int]],
        tokenizer: Tokenizer,
        *,
        weights: Sequence[float] | None = None,
        rule: str | Progressive = "token",
    ) -> "VocabTables":
        """Tables that boost exactly these token ids. Their terms, for the guard, are the texts that they write."""
        if rule_name(rule) == "spelling":
            raise VocabularyError("the spelling rule takes text; choose the token or progressive rule")
        sequences = list(sequences)
        weights = [getattr(rule, "default_weight", 1.0)] * len(sequences) if weights is None else weights
        if len(weights) != len(sequences):
            raise VocabularyError(f"there are {len(weights)} weights for {len(sequences)} sequences; give one each")
        for tokens, weight in zip(sequences, weights, strict=True):
            _check_sequence(tokens, weight, tokenizer)
        listed = tuple(
            TokenSequence(tuple(map(int, tokens)), strength.clip_weight(float(weight), rule_name(rule)))
            for tokens, weight in zip(sequences, weights, strict=True)
        )
        texts = ((tokenizer.decode(tokens).strip(), weight) for tokens, weight in listed)
        terms = {fold(text): Term(text, weight=weight) for text, weight in texts if text and text.isprintable()}
        packed = compile_sequences(listed, tokenizer, rule)
        return cls(tuple(terms.values()), tokenizer, rule_name(rule), "en", packed, listed, None, options_of(rule))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "VocabTables":
        return cls(**storage.read(path)._asdict())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one file that holds all a search needs. It appears whole or not at all."""
        if self.base is not None:
            raise TablesError("tables with a base cannot be saved; compile both lists as one, or save the base")
        storage.write(path, self._contents())

    @functools.cached_property
    def transition(self) -> Ints:
        """int32[S, V]: the state after each token. Built when first asked for; 2,000 terms take about 400 MB."""
        table = self.packed.dense(self.packed.shared_targets, self.packed.targets)
        table[:, self.packed.inert] = np.arange(len(table))[:, None]
        return table

    @property
    def potential(self) -> Floats:
        """float32[S]: credit advanced for a match in progress."""
        return self.packed.potential

    @property
    def completion(self) -> Floats:
        """float32[S]: credit kept if the word ends here."""
        return self.packed.completion

    @functools.cached_property
    def arrays(self) -> "Automaton":
        """The pytree that enters `jit`, padded so that lists of similar size share a compiled program."""
        from jaxbias.tables import device  # starts JAX

        if self.base is not None:
            raise TablesError("tables with a base have no arrays of their own; compile both lists as one")
        return device.to_device(self)

    @functools.cached_property
    def matcher(self) -> Matcher:
        spellings, base = spell(self.terms)[0], self.base.matcher if self.base else None
        return Matcher(beside(spellings, base.spellings) if base else spellings, base)

    @property
    def is_empty(self) -> bool:
        return not (self.terms or self.sequences)

    @property
    def parts(self) -> list[tuple[Matcher, int]]:
        """The matcher and the size of this list, and of its base."""
        return [(tables.matcher, len(tables.terms)) for tables in (self, self.base) if tables and tables.terms]

    @functools.cached_property
    def has_mostly_capitals(self) -> bool:
        """Whether most terms have one, so that a term without is surely meant to be in lower case."""
        lists = [tables for tables in (self, self.base) if tables]
        return 2 * sum(tables._capitalised for tables in lists) > sum(len(tables.terms) for tables in lists)

    @functools.cached_property
    def _capitalised(self) -> int:
        return sum(term.written != term.written.lower() for term in self.terms)

    @functools.cached_property
    def suppresses(self) -> bool:
        return any(term.suppressed for term in self.terms) or bool(self.base and self.base.suppresses)

    @functools.cached_property
    def shows_case(self) -> bool:
        """Whether a term's lack of capitals may be meant. In a long list with no capital at all, it is not."""
        lists = [tables for tables in (self, self.base) if tables]
        return sum(len(tables.terms) for tables in lists) < _LONG_LIST or any(tables._capitalised for tables in lists)

    @functools.cached_property
    def strengths(self) -> strength.Strengths:
        heaviest = max((term.weight or 0 for term in self.terms), default=0)
        return strength.strengths(self.rule, len(self.terms), heaviest)

    def default_strength(self, beam_size: int = 1) -> float:
        """The strength for this rule and size of list, when the caller gives none."""
        return min(self.strengths.beam if beam_size > 1 else self.strengths.greedy, self.strengths.most)

    def size_of_list_with(self, term: Term) -> int:
        """How many terms the list has that `term` comes from: this one, or its base."""
        return len(self.terms if self.base is None or term in self.terms else self.base.terms)

    @functools.cached_property
    def fingerprint(self) -> str:
        """A digest of what was compiled: terms, rule, language and tokenizer."""
        described = storage.identify(self._contents()) + (self.base.fingerprint if self.base else "")
        if self.rule == "progressive":  # its options show only in its boosts
            described += self.potential.tobytes().hex()
        return hashlib.sha256(described.encode()).hexdigest()

    def check_tokenizer(self, tokenizer: Tokenizer) -> None:
        """Raises TablesError, naming the first difference, unless the tables were made for `tokenizer`."""
        check_same_tokenizer(self.tokenizer, tokenizer)

    def _contents(self) -> storage.Contents:
        return storage.Contents(
            self.terms, self.tokenizer, self.rule, self.language, self.packed, self.sequences, self.progressive
        )


def check_same_tokenizer(of_tables: Tokenizer, of_model: Tokenizer) -> None:
    if of_tables != of_model:
        raise TablesError(
            f"the tables were made for another tokenizer: {_first_difference(of_tables, of_model)}; "
            "compile the list again for this model"
        )


def _check_sequence(tokens: Sequence[int], weight: float, tokenizer: Tokenizer) -> None:
    known = all(isinstance(token, numbers.Integral) and 0 <= token < len(tokenizer) for token in tokens)
    if not len(tokens) or not known or any(map(tokenizer.is_control, tokens)):
        raise VocabularyError(
            f"the sequence {list(tokens)} cannot be boosted; give one or more ids below {len(tokenizer)}, "
            "none of them the blank or a control token"
        )
    if not isinstance(weight, numbers.Real) or not math.isfinite(weight):
        raise VocabularyError(f"the weight of the sequence {list(tokens)} is {weight!r}; give a finite number")


def _first_difference(ours: Tokenizer, theirs: Tokenizer) -> str:
    for token, (first, second) in enumerate(zip(ours.texts, theirs.texts, strict=False)):
        if first != second:
            return f"token {token} is {ours.pieces[token]!r} in the tables and {theirs.pieces[token]!r} in the model"
    if len(ours) != len(theirs):
        return f"the tables have {len(ours)} tokens and the model {len(theirs)}"
    return f"the blank is {ours.blank_id} in the tables and {theirs.blank_id} in the model"
