import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxbias import InputError, Term
from jaxbias.jobs.inputs.gathering import gather
from jaxbias.jobs.inputs.manifest import read_manifest, read_objects, terms_of
from jaxbias.jobs.plan import key_of

ROWS = [
    {"audio_filepath": "a/one.wav", "offset": 1.5, "duration": 2, "terms": ["NA", "007"]},
    {"audio_filepath": "two.wav", "text": "line\u2028separator"},
]
CLEAN = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)

SAVED = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "joined files": "".join(f"\ufeff{line}\n" for line in CLEAN.split("\n")),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank lines": "\n \n" + CLEAN.replace("\n", " \n\n"),
    "no last newline": CLEAN.rstrip("\n"),
    "from a chat": f"```jsonl\n{CLEAN}\n```\n",
    "an array": json.dumps(ROWS, indent=2),
    "keys in capitals": CLEAN.replace('"audio_filepath"', '"Audio_Filepath "').replace('"offset"', '"OFFSET"'),
    "numbers as text": CLEAN.replace("1.5", '" 1.5"').replace(": 2,", ': "2",'),
    "what pandas leaves": CLEAN.replace('"text"', '"offset": NaN, "duration": null, "terms": NaN, "text"'),
    "a duration of 0": CLEAN.replace('"text"', '"duration": 0, "offset": "", "text"'),
    "backslashes": CLEAN.replace("a/one", "a\\\\one"),
    "stray spaces": CLEAN.replace('"a/one.wav"', '" a/one.wav "').replace('"NA"', '" NA\u00a0", "", null, "NA"'),
    "a detour": CLEAN.replace("two.wav", "./a/../two.wav"),
}


def manifest(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "manifest.jsonl"
    path.write_bytes(text.encode(encoding) if isinstance(text, str) else text)
    return path


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_manifests_as_people_save_them_give_the_same_rows(tmp_path, text):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/one.wav").touch()
    rows = read_manifest(manifest(tmp_path, text))
    assert [(row.path, row.offset, row.duration, row.terms) for row in rows] == [
        (f"{tmp_path}/a/one.wav", 1.5, 2.0, [Term("NA"), Term("007")]),
        (f"{tmp_path}/two.wav", 0.0, None, []),
    ]
    assert rows[1].fields["text"] == "line\u2028separator"


SHEET = 'audio_filepath,offset,duration,terms,text\na/one.wav,1.5,2,NA|007,\ntwo.wav,,,,"Yes, he said"\n'
SHEETS = {
    "clean.csv": SHEET,
    "excel.csv": "\ufeffsep=;\r\n" + SHEET.replace(",", ";").replace("1.5", "1,5").replace("Yes;", "Yes,"),
    "tabs.TSV": SHEET.replace(",", "\t").replace("Yes\t", "Yes,").replace('"', ""),
    "commas.tsv": SHEET.replace(",", "\t").replace("Yes\t", "Yes,").replace("1.5", "1,5"),
    "title.csv": "Calls of May,,\n\n" + SHEET + ",,,,\n",
    "headings.csv": SHEET.replace("audio_filepath", "File name").replace("text", " Transcript"),
    "pandas.csv": "".join(f",{line}\n" for line in SHEET.replace("two.wav,,", "two.wav,,NaN").splitlines()),
    "totals.csv": SHEET + "Total,,2,,\n",
    "chat.csv": f"```csv\n{SHEET}```\n",
    "pasted.csv": SHEET.replace("two", SHEET.partition("\n")[0] + "\ntwo"),
}


@pytest.mark.parametrize(("name", "text"), SHEETS.items(), ids=SHEETS)
def test_a_sheet_gives_the_rows_that_json_would(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    rows = gather([tmp_path / name]).rows
    assert [(row.path, row.offset, row.duration, row.terms, row.fields["text"]) for row in rows] == [
        (f"{tmp_path}/a/one.wav", 1.5, 2.0, [Term("NA"), Term("007")], ""),
        (f"{tmp_path}/two.wav", 0.0, None, [], "Yes, he said"),
    ]


@pytest.mark.parametrize("quoted", [False, True])
def test_common_voice_has_its_clips_in_a_folder_and_lone_quotation_marks(tmp_path, quoted):
    (tmp_path / "clips").mkdir()
    lines = ["client_id\tpath\tsentence\tage", '007\ta.mp3\t"Come here\t', '008\tb.mp3\tat once."\tteens']
    if quoted:
        lines = ['"' + line.replace('"', '""').replace("\t", '"\t"') + '"' for line in lines]
    (tmp_path / "test.tsv").write_text("\n".join(lines))
    rows = read_manifest(tmp_path / "test.tsv")
    assert [(row.path, row.fields["text"], row.fields["client_id"]) for row in rows] == [
        (f"{tmp_path}/clips/a.mp3", '"Come here', "007"),
        (f"{tmp_path}/clips/b.mp3", 'at once."', "008"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("terms.csv", "written,readings\nkazoo,casoo\n", "no column names the recordings.*--vocab"),
        ("in.csv", "path,text\na.wav,Yes, he said\n", "line 2 has more cells"),
        ("in.csv", 'path,text\n\na.wav,"Yes\nb.wav,No\n', "line 3 is not valid CSV"),
        ("in.csv", "path,offset\na.wav,1:30\n", "line 2: the offset is '1:30'"),
        ("in.csv", "path,offset\na.wav,n/a\n", "line 2: the offset is 'n/a'"),
        ("in.csv", "path,offset\na.wav,NaN\n", "line 2: the offset is 'NaN'"),
        ("in.csv", "path,offset,duration\na.wav,3,NA\n", "line 2: the duration is 'NA'"),
        ("in.tsv", "path\toffset\na.wav\t1,200\n", "line 2: the offset is '1,200'"),
        ("in.csv", "path,text\n,Yes\n", "line 2: audio_filepath is ''"),
        ("in.xlsx", "PK", "save a manifest as .csv"),
    ],
)
def test_a_bad_sheet_is_named_by_line_and_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        gather([tmp_path / name])


def test_a_row_has_a_language_if_it_gives_a_code(tmp_path, caplog):
    given = ["de", " pt-BR", "deu", "no", "", None, 7, "Plattdeutsch"]
    lines = (json.dumps({"audio_filepath": "a.wav", "Language": language}) for language in given)
    rows = read_manifest(manifest(tmp_path, "\n".join(lines)))
    assert [row.language for row in rows] == ["de", "pt", "de", "no", None, None, None, None]
    assert len({key_of(row, "mix") for row in rows}) == 4
    assert "'plattdeutsch' of a row is not used" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "warned"),
    [
        ("m.csv", "file,Start,End\na.wav,3,5\na.wav,5,9\n", 1),
        ("m.csv", "file,Start time (s)\na.wav,3\n", 1),
        ("m.jsonl", '{"audio_filepath": "a.wav", "begin_time": 3}', 1),
        ("m.jsonl", '{"audio_filepath": "a.wav", "start": 3, "offset": 3}', 0),
        ("m.csv", "file,startup\na.wav,Acme\n", 0),
    ],
)
def test_a_start_that_is_not_read_is_named_once(tmp_path, caplog, name, text, warned):
    (tmp_path / name).write_text(text)
    assert read_manifest(tmp_path / name)
    assert caplog.text.count("give 'offset' and 'duration'") == warned


def test_a_name_finds_its_file_however_the_accents_are_composed(tmp_path):
    (file := tmp_path / unicodedata.normalize("NFD", "été.wav")).touch()
    [row] = read_manifest(manifest(tmp_path, '{"audio_filepath": "été.wav"}'))
    assert file.samefile(row.path)


def test_absolute_paths_and_urls_stay(tmp_path):
    lines = (json.dumps({"audio_filepath": path}) for path in ("/x/a.wav", "s3://b/a.wav", "file:///x/b.wav"))
    rows = read_manifest(manifest(tmp_path, "\n".join(lines)))
    assert [row.path for row in rows] == ["/x/a.wav", "s3://b/a.wav", "/x/b.wav"]


def test_terms_may_be_objects_and_repeats_are_merged(tmp_path):
    terms = [{"written": "Zack", "readings": ["sac"]}, {"Written": "zack", "readings": "sak", "weight": 2}]
    [row] = read_manifest(manifest(tmp_path, json.dumps({"audio_filepath": "a.wav", "terms": terms})))
    assert row.terms == [Term("Zack", ["sac", "sak"], 2)]


def test_a_bad_term_costs_only_itself_and_is_named_unless_strict(caplog):
    fields = {"terms": ["Coca Cola", {"written": ""}, {"written": "Ann", "weight": "high"}, ["x"], "Coca-Cola"]}
    assert terms_of(fields) == [Term("Coca-Cola")] and not caplog.text
    assert terms_of(fields, "a.wav") == [Term("Coca-Cola")]
    assert all(f"skipping a.wav, term {number}: " in caplog.text for number in (2, 3, 4))
    with pytest.raises(InputError, match="term 2: "):
        terms_of(fields, "a.wav", strict=True)


def test_another_encoding_is_named_not_guessed(tmp_path):
    path = manifest(tmp_path, '{"audio_filepath": "a.wav", "text": "été"}', "utf-16")
    with pytest.raises(InputError, match="--encoding"):
        read_manifest(path)
    assert [fields["text"] for _, fields in read_objects(path, encoding="utf-16")] == ["été"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{'audio_filepath': 'a.wav'}", "not valid JSON"),
        ('{"audio_filepath": "C:\\calls\\a.wav"}', r"Invalid \\escape"),
        ("# calls of May", "'# calls of May' is not valid JSON"),
        ('{"audio_filepath": "a.wav", "offset": Infinity}', "the offset is 'Infinity'"),
        ('"a.wav"', "is no object"),
        ('{"audio": "a.wav"}', r"\['audio'\] but not 'audio_filepath'"),
        ('{"audio_filepath": ["a.wav"]}', "give a path"),
        ('{"audio_filepath": "a.wav", "offset": -1}', "the offset is -1"),
        ('{"audio_filepath": "a.wav", "duration": "1,234"}', "the duration is '1,234'"),
        ('{"audio_filepath": "a.wav", "duration": true}', "the duration is True"),
        ('{"audio_filepath": "a.wav", "terms": "Smith, John"}', "give a list"),
    ],
)
def test_a_bad_row_is_named_by_line_and_cause(tmp_path, line, cause):
    with pytest.raises(InputError, match=rf"manifest\.jsonl, line 3: .*{cause}"):
        read_manifest(manifest(tmp_path, CLEAN + line))


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["written", "readings", "weight"]), inner)
    ),
    max_leaves=6,
)
OBJECTS = st.fixed_dictionaries(
    {"audio_filepath": st.just("a.wav") | st.text(st.characters(), max_size=8) | VALUES},
    optional={"offset": VALUES, "duration": VALUES, "terms": st.lists(VALUES, max_size=3) | VALUES},
)
SPLICED = st.builds(
    lambda start, cut, new: CLEAN.encode()[:start] + new + CLEAN.encode()[start + cut :],
    st.integers(0, len(CLEAN)),
    st.integers(0, 9),
    st.binary(max_size=3) | st.sampled_from([b"[" * 5000, b"9" * 5000, b"~\\u0000", b"\\ud800", b"1e999", b"\n"]),
)


@settings(max_examples=250)
@given(OBJECTS.map(json.dumps) | SPLICED)
def test_any_manifest_gives_usable_rows_or_an_error_of_ours(tmp_path, text):
    try:
        for row in read_manifest(manifest(tmp_path, text)):
            assert row.offset >= 0
            assert len(key_of(row, "mix")) == 24
            assert all(term.written for term in row.terms)
            json.dumps(row.fields, allow_nan=False)
    except InputError as error:
        assert ";" in str(error)  # the remedy follows it
