"""From terms to tables: checks the list, weighs its spellings, and hands them to a rule."""

import functools
import logging
from collections.abc import Iterable, Mapping, Sequence

from jaxbias.errors import TokenizerError, VocabularyError
from jaxbias.tables import strength
from jaxbias.tables.alphabet import alphabet_of
from jaxbias.tables.spelling_rule import compile_spellings
from jaxbias.tables.token_rules import Progressive, TokenSequence, compile_sequences, options_of, rule_name, tokenise
from jaxbias.tables.vocab_tables import VocabTables
from jaxbias.tokenizers import Tokenizer
from jaxbias.vocabulary.language import parse_language
from jaxbias.vocabulary.lists import Listing
from jaxbias.vocabulary.spellings import Problem, Spelling, beside, spell
from jaxbias.vocabulary.term import MAX_TERMS, Term

RULES = tuple(strength.RULES)

logger = logging.getLogger(__name__)


def compile_vocabulary(
    terms: Iterable[str | Term],
    tokenizer: Tokenizer,
    *,
    rule: str | Progressive = "spelling",
    language: str = "en",
    base: VocabTables | None = None,
    skip_unusable: bool = False,
) -> VocabTables:
    """Compiles `terms` for a model. An empty list is legal and changes nothing.

    Args:
        terms: written forms, or `Term`s.
        tokenizer: the model's.
        rule: "spelling", "token" or "progressive"; or a `Progressive`, to set that rule's options.
        language: whose word frequencies tell ordinary words from rare ones.
        base: a common list that these terms add to, as one recording's own. It is shared, not copied.
        skip_unusable: warn of a term that is unwritable or clashes with another and leave it out, instead of raising.
    """
    name, listed = rule_name(rule), _as_terms(terms)
    language = parse_language(language)
    if not isinstance(tokenizer, Tokenizer):
        raise TokenizerError(f"the tokenizer is {tokenizer!r:.80}; give a model's `tokenizer`, or use load_tokenizer")
    if base is not None:
        _check_base(base, tokenizer, name)
        rule = _inherited(rule, base)
    spellings, problems = spell(listed, alphabet_of(tokenizer).can_write)
    if problems and not skip_unusable:
        more = f" ({len(problems) - 1} more cannot be used)" if len(problems) > 1 else ""
        raise VocabularyError(problems[0].message + more)
    for problem in problems:
        logger.warning("skipping a term: %s", problem.message)
    unusable = {problem.place for problem in problems}
    usable = tuple(term for place, term in enumerate(listed) if place not in unusable)

    weighted = _weigh(spellings, rule, language, base, len(usable))
    sequences: tuple[TokenSequence, ...] = ()
    if name == "spelling":
        packed = compile_spellings(weighted, alphabet_of(tokenizer))
    else:
        sequences = tuple(
            TokenSequence(tokens, weight)
            for spelling, weight in weighted
            for tokens in dict.fromkeys(tokenise(spelling.form, tokenizer, rule))
        )
        packed = compile_sequences(sequences, tokenizer, rule)
    return VocabTables(usable, tokenizer, name, language, packed, sequences, base, options_of(rule))


def tables_for(
    vocab: Listing | VocabTables | None,
    tokenizer: Tokenizer,
    *,
    rule: str | Progressive = "spelling",
    language: str | None = None,
    strict: bool = False,
) -> VocabTables | None:
    """A list file's tables, or stored ones that fit. Unless `strict`, an unusable term is left out with a warning."""
    if isinstance(vocab, Listing):
        usable = vocab.without(find_problems(vocab.terms, tokenizer))
        usable.report(strict=strict)
        return compile_vocabulary(usable.terms, tokenizer, rule=rule, language=language or "en")
    if vocab is not None:
        vocab.check_tokenizer(tokenizer)
        if language not in (None, vocab.language):
            logger.warning("the tables keep the weights of %r; compile them again for %r", vocab.language, language)
    return vocab


def find_problems(terms: Sequence[Term], tokenizer: Tokenizer) -> list[Problem]:
    """Every term that `compile_vocabulary` would refuse, and why."""
    return spell(terms, alphabet_of(tokenizer).can_write)[1]


def _as_terms(terms: Iterable[str | Term]) -> list[Term]:
    if isinstance(terms, str | bytes | Term | Mapping) or not isinstance(terms, Iterable):
        raise VocabularyError(
            f"the terms are {terms!r:.80}; give a list of strings or Terms, or read a file with load_vocabulary"
        )
    listed = [term if isinstance(term, Term) else Term(term) for term in terms]
    if len(listed) > MAX_TERMS:
        raise VocabularyError(f"the list has {len(listed):,} terms, above the limit of {MAX_TERMS:,}; shorten it")
    return listed


def _check_base(base: VocabTables, tokenizer: Tokenizer, rule: str) -> None:
    if not isinstance(base, VocabTables):
        raise VocabularyError(f"the base is a {type(base).__name__}; make it with compile_vocabulary")
    base.check_tokenizer(tokenizer)
    if base.base is not None:
        raise VocabularyError("the base has a base of its own; join the two lists and compile them as one")
    if base.rule != rule:
        raise VocabularyError(f"the base follows the {base.rule} rule and its addition {rule}; use one rule for both")


def _inherited(rule: str | Progressive, base: VocabTables) -> str | Progressive:
    """The progressive rule, if it is only named, takes the options of the base."""
    if rule == "progressive" and base.progressive is None:
        _warn_of_lost_options()
    return base.progressive or rule if rule == "progressive" else rule


@functools.cache
def _warn_of_lost_options() -> None:
    logger.warning(
        "these tables are too old to hold the progressive rule's options, so rows' own terms get the default ones; "
        "compile the list again"
    )


def _weigh(
    spellings: dict[str, Spelling], rule: str | Progressive, language: str, base: VocabTables | None, terms: int
) -> list[tuple[Spelling, float]]:
    """Each spelling that matters with its weight, less what `base` already gives it, so that it counts once."""
    name = rule_name(rule)
    default = rule.default_weight if isinstance(rule, Progressive) else 1.0
    common = base.matcher.spellings if base is not None else {}
    ratio = strength.size_factor(name, len(base.terms)) / strength.size_factor(name, terms) if base is not None else 0
    weighted = []
    for key, spelling in beside(spellings, common).items():
        weight = strength.weigh(spelling, name, language, default)
        if key in common:
            weight -= ratio * strength.weigh(common[key], name, language, default)
        if weight:
            weighted.append((spelling, weight))
    return weighted
