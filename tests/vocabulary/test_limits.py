"""Files that are too large, or damaged."""

import random
import subprocess
import sys
import zipfile

import pytest

from jaxbias.errors import VocabularyError
from jaxbias.vocabulary import load_vocabulary
from jaxbias.vocabulary.lists import FORMATS
from tests.vocabulary import test_lists, test_other_tools
from tests.vocabulary.files import workbook, write

CAPPED = """
import resource, sys
from jaxbias import InputError, load_vocabulary
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
for path in sys.argv[1:]:
    try:
        print(len(load_vocabulary(path, format="google" if "google." in path else None)))
    except InputError as error:
        print(str(error)[:1000])
"""
DIGITS = {"customClassId": "d", "items": list("0123456789")}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_limits_are_refused_within_a_gigabyte(tmp_path):
    files = {
        "terms.txt": (b"a\n" * 20_000_000, "200,000 terms"),
        "cells.csv": (b"written,weight\n" + b"Ada\n" * 50 + b"a," * 20_000_000, "200,000 terms"),
        "values.json": (b"[" + b"[[]]," * 9_000_000 + b"0]", "JSON values"),
        "form.txt": (b"a" * 40_000_000, "limit of 200;"),
        "readings.csv": (b"written,readings\nAda," + b"|".join(b"%d" % n for n in range(9999)), "limit of 50;"),
        "google.json": ({"phrases": ["${d}" * 30], "customClasses": [DIGITS]}, "200,000 terms"),
        "wide-google.json": ({"phrases": ["${d}" * 30 + "a" * 10**6], "customClasses": [DIGITS]}, "limit of 200;"),
    }
    expected = {write(tmp_path / name, content): message for name, (content, message) in files.items()}
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("sheet.xml", bytes(200_000_001))
    expected |= {tmp_path / "a.xlsx": "limit of 200 MB", "/dev/zero": "limit of 50 MB"}
    result = subprocess.run([sys.executable, "-c", CAPPED, *expected], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[-1000:]
    for line, message in zip(result.stdout.splitlines(), expected.values(), strict=True):
        assert message in line


def test_the_limit_on_terms_counts_all_lists_after_merging(tmp_path, monkeypatch):
    monkeypatch.setattr("jaxbias.vocabulary.lists.loading.MAX_TERMS", 2)
    first, second = write(tmp_path / "a.txt", "Ada\nBob"), write(tmp_path / "b.txt", "Cy")
    assert len(load_vocabulary([first, first])) == 2
    with pytest.raises(VocabularyError, match="together the lists pass the limit of 2 terms"):
        load_vocabulary([first, second])


def damage(data, rng):
    data = bytearray(data)
    scraps = [b"", b"\0", b"\xff", b"null", b"[]", b"{}", b"1e999", b"\\ud800", *(bytes([b]) for b in b'"\n\t,;:_@$ 7')]
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 1, 1, 5])] = rng.choice(scraps)
    return bytes(data)


def retype(value, rng):
    """A JSON document with some values of another type."""
    if rng.random() < 0.1:
        return rng.choice([None, True, 7, -(10**400), "", "x", [], [[]], {}, {"x": None}])
    if isinstance(value, dict):
        return {key: retype(item, rng) for key, item in value.items()}
    return [retype(item, rng) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("rounds", [500, pytest.param(5000, marks=pytest.mark.slow)])
def test_damaged_files_raise_only_vocabulary_errors(tmp_path, rounds):
    rng = random.Random(0)
    samples = [(name[2:].replace("txt", "text"), content) for name, content in test_lists.CLEAN.items()]
    samples += [("json", test_lists.OBJECTS), ("xlsx", workbook(A=[test_lists.HEADER, *test_lists.ROWS]))]
    samples += [sample[:2] for sample in test_other_tools.SAMPLES]
    assert {format for format, _ in samples} == set(FORMATS)
    refused = 0
    for format, content in rng.choices(samples, k=rounds):
        if isinstance(content, dict | list):
            path = write(tmp_path / "a", retype(content, rng))
        else:
            path = write(tmp_path / "a", damage(content if isinstance(content, bytes) else content.encode(), rng))
        try:
            load_vocabulary(path, format=format if rng.random() < 0.8 else rng.choice(FORMATS))
        except VocabularyError:
            refused += 1
    assert 0.1 < refused / rounds < 0.9
