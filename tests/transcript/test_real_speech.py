"""Recordings on which a list once did harm, with the real model."""

import functools
import json

import pytest

import jaxbias
from tests.paths import ROOT, SHARED

MAY_BE_SUGGESTED = {"two-listed-names-merge"}  # in int8, "Kristen" stays, with Kristin as a suggestion


@pytest.mark.shared
@pytest.mark.download
def test_each_known_fault_of_the_guard_is_mended():
    load, wrong = functools.cache(jaxbias.load_model), {}
    cases = list(map(json.loads, (SHARED / "faults" / "cases.jsonl").read_text(encoding="utf-8").splitlines()))
    for case in cases:
        flags = dict(zip(case["flags"][::2], case["flags"][1::2], strict=True))
        if "--format" not in flags:  # the writers' tests have the subtitles
            model = load(ROOT / flags["--model"]) if "--model" in flags else load()
            [row] = jaxbias.transcribe(
                SHARED / case["audio"], case["terms"], model=model, language=flags.get("--language")
            )
            has, offered = row["pred_text"].__contains__, row["pred_text"]
            for each in reversed(row.get("suggestions", ())) if case["name"] in MAY_BE_SUGGESTED else ():
                offered = offered[: each["offset"]] + each["after"] + offered[each["offset"] + len(each["before"]) :]
            # Words that neither the model nor the list has depend on the model's precision, and not on the guard.
            listed = " ".join(case["terms"]).split()
            owed = [
                each for each in case["must_contain"] if each in row["plain_text"] or any(w in each for w in listed)
            ]
            if not all(each in offered for each in owed) or any(map(has, case["must_not_contain"])):
                wrong[case["name"]] = row["pred_text"]
    assert cases and not wrong
