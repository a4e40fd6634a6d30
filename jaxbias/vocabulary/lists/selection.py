"""Chooses some rows of a sheet by their cells, so that one sheet can serve several clients."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from jaxbias.errors import VocabularyError

Where = Mapping[str, str | Sequence[str]]  # by heading, the values that are wanted

_SEVERAL = re.compile(r"[|,;\n]")
_MOST_NAMED = 9


class Selection:
    """A row is chosen if each named column has one of its values, alone or among others."""

    def __init__(self, where: Where | None = None) -> None:
        self._wanted: dict[str, list[str]] = {}
        for heading, values in (where or {}).items():
            several = values if isinstance(values, list | tuple) else [values]
            self._wanted.setdefault(_key(heading), []).extend(map(str, several))
        self._seen: dict[str, dict[str, None]] = {}  # the values that each column has had

    def columns(self, header: Sequence[Any]) -> dict[int, list[str]]:
        """The values that are wanted, by the place of their column."""
        keys = [_key(str(heading)) for heading in header]
        return {keys.index(key): values for key, values in self._wanted.items() if key in keys}

    def missing(self, header: Sequence[Any]) -> list[str]:
        return [key for key in self._wanted if key not in {_key(str(heading)) for heading in header}]

    def chooses(self, header: Sequence[Any], cells: Sequence[Any]) -> bool:
        chosen = True
        for column, wanted in self.columns(header).items():
            cell = str(cells[column]) if column < len(cells) else ""
            values = dict.fromkeys([_key(cell), *filter(None, map(_key, _SEVERAL.split(cell)))])
            self._seen.setdefault(_key(str(header[column])), {}).update(values)
            chosen &= any(_key(value) in values for value in wanted)
        return chosen

    def check(self) -> None:
        """Once all rows have been seen, a heading or a value that none had must be a slip."""
        for key, wanted in self._wanted.items():
            if key not in self._seen:
                raise VocabularyError(f"no list has rows under the heading {key!r}; give --where one of a sheet's")
            if absent := [value for value in wanted if value.strip() and _key(value) not in self._seen[key]]:
                known = [value[:40] for value in self._seen[key] if value][:_MOST_NAMED]
                raise VocabularyError(f"no row has {absent[0]!r} under {key!r}; give --where a value such as {known}")


def _key(text: str) -> str:
    """Case, the way in which a letter is encoded, and a stray full stop make no difference."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
