"""The tables of expected results in data/cases."""

import json

import pytest

from tests.paths import DATA


def cases(*names):
    """Runs a test once for each case of these files."""
    loaded = [case for name in names for case in json.loads((DATA / "cases" / f"{name}.json").read_bytes())["cases"]]
    return pytest.mark.parametrize("case", loaded, ids=[case["why"] for case in loaded])
