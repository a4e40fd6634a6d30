"""Prints live text, a sentence to a line."""

from typing import TextIO

import regex

from jaxbias.io.terminal import printable
from jaxbias.vocabulary.sentences import ends_sentence

_ERASE = "\x1b[K"  # to the end of the line
_FAINT = "\x1b7\x1b[?7l\x1b[2m{}\x1b[0m\x1b[?7h\x1b8"  # It does not wrap, and the cursor goes back to before it.
_WORD = regex.compile(r"\s*\S+?(?:[。！？]|(?!\S))|\s*\S")


class Captions:
    """Committed words are printed once. A terminal also shows the tentative ones after them, faintly."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._is_terminal = file, file.isatty()
        self._count, self._is_in_line = 0, False

    def show(self, committed: str, tentative: str = "") -> None:
        """`committed` is all the text so far."""
        new = ""
        for word in _WORD.finditer(committed, self._count):
            new += self._continuing(word[0])
            self._is_in_line = not ends_sentence(committed, word.end())
            new += "" if self._is_in_line else "\n"
        self._count = len(committed)
        self._file.write(f"{_ERASE}{new}{_FAINT.format(self._continuing(tentative))}" if self._is_terminal else new)
        self._file.flush()

    def close(self, text: str) -> None:
        """Shows the rest of the whole `text`, and ends its line."""
        self.show(text)
        self._file.write("\n" * self._is_in_line)

    def _continuing(self, text: str) -> str:
        return printable(text if self._is_in_line else text.lstrip())
