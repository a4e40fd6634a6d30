"""The row of totals with which a spreadsheet may end. It is no term in a list, and no recording in a manifest."""

import re
from collections.abc import Sequence
from typing import Any

_LABEL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|sum|totale|totaal|summe|gesamt(summe|ergebnis)?|итого|合計)"
    r"( ?[:(=].*| \d[\d.,]*( \w+)?)?",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"=|\W*(\d|$)")  # a formula, a number with any unit, or a dash


def is_totals(cells: Sequence[Any]) -> bool:
    """Whether a row holds a word such as "Total", and otherwise only figures."""
    words = [cell.strip() for cell in cells if isinstance(cell, str) and not _FIGURE.match(cell)]
    return len(words) == 1 and bool(_LABEL.fullmatch(words[0]))
