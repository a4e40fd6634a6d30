"""The ways in which a caller may ask for punctuation."""

import os
from collections.abc import Callable

from jaxbias.errors import InputError

Punctuate = Callable[[str], str]
PunctuationChoice = bool | str | os.PathLike[str] | Punctuate | None


def check_choice(choice: object) -> None:
    if not (callable(choice) or isinstance(choice, bool | str | os.PathLike | None)):
        raise InputError(f"punctuate is {choice!r:.60}; give True, a model's name or folder, or a Punctuator")


def punctuator_for(choice: PunctuationChoice) -> Punctuate | None:
    """True is the bundled model, and a string or a path names another."""
    check_choice(choice)
    if callable(choice) or not choice:
        return choice or None  # type: ignore[return-value]
    from jaxbias.punctuation import punctuator  # it needs JAX, which workers otherwise do without

    return punctuator.load_punctuator(None if choice is True else choice)
