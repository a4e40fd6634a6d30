"""The list files of other speech tools."""

import pytest

from jaxbias.errors import VocabularyError
from jaxbias.vocabulary import Term, load_vocabulary
from jaxbias.vocabulary.lists import read_lists
from tests.vocabulary.files import write

PHRASE_SET = {"name": "x", "boost": 5, "phrases": [{"value": "Quillon", "boost": 15}, {"value": "Tern Point"}]}
BOOSTED = [Term("Quillon", weight=1.5), Term("Tern Point", weight=0.5)]
AWS_TABLE = "DisplayAs\tIPA\tPhrase\tSoundsLike\nTern Pt.\t\tTern-Point \tturn-point\nVX-9\t\tV.X.-nine\n\t\tC.D.-s\n"
AWS_TERMS = [Term("Tern Pt.", ["Tern Point", "turn point"]), Term("VX-9", ["V X nine"]), Term("CDs", ["C Ds"])]

# A format, a file, and its terms.
SAMPLES = [
    ("nemo", " Route 66 \n\n# a:2\n", [Term("Route 66"), Term("# a:2")]),
    ("wenet", "TERN POINT\n白鹭\n", [Term("TERN POINT"), Term("白鹭")]),
    ("nemo-ctc", "vx_vx_v x\ntern point_tern point\nada\n", [Term("vx", ["v x"]), Term("tern point"), Term("ada")]),
    (
        "sherpa-onnx",
        "TERN POINT :3\nVX:4\nADA :0\nBOB :-1.5\n▁QUI LL ON\n▁V ▁X :1.5 #0.3 @VeeEx\n",
        [
            *[Term("TERN POINT", weight=2), Term("VX:4"), Term("ADA"), Term("BOB", weight=-1), Term("QUILLON")],
            Term("VeeEx", ["V X"], 1),
        ],
    ),
    ("funasr", "白鹭 20\nRoute 66 30\nada\n", [Term("白鹭", weight=1), Term("Route 66", weight=1.5), Term("ada")]),
    ("funasr", {"白鹭": 20, "Route 66": 30}, [Term("白鹭", weight=1), Term("Route 66", weight=1.5)]),
    ("aws", AWS_TABLE, AWS_TERMS),
    ("aws", "Phrase,Display\u00a0As\nTern-Point,Tern\u00a0Point\n", [Term("Tern Point")]),
    ("aws", AWS_TABLE.replace("\t", ","), AWS_TERMS),
    ("aws", "Tern-Point,V.X.\nAda\n", [Term("Tern Point"), Term("VX", ["V X"]), Term("Ada")]),
    ("google", PHRASE_SET, BOOSTED),
    ("google", {"config": {"adaptation": {"phraseSets": [PHRASE_SET]}}}, BOOSTED),
    ("google", {"phrase_sets": [{"phrase_set": "projects/x"}, {"inline_phrase_set": PHRASE_SET}]}, BOOSTED),
    ("google", {"phrases": ["Ada", {"value": "Bob", "boost": -3}]}, [Term("Ada"), Term("Bob")]),
    (
        "google",
        {
            "phraseSets": [{"phrases": [{"value": "${ships} dock"}, {"value": "in $MONTH"}]}],
            "customClasses": [{"customClassId": "ships", "items": [{"value": "Tern"}, {"value": "Auk"}]}],
        },
        [Term("Tern dock"), Term("Auk dock")],
    ),
    (
        "speechmatics",
        {"transcription_config": {"additional_vocab": [{"content": "VX", "sounds_like": ["V.X.", "vex"]}, "Ada"]}},
        [Term("VX", ["V X", "vex"]), Term("Ada")],
    ),
    (
        "deepgram",
        "model=nova-2&keywords=Zo%C3%AB:2\n&keywords=re:Invent&keywords=quilt:-1.5&keyterm=John+3:16\nAda:0\n",
        [
            Term("Zoë", weight=2),
            Term("re:Invent"),
            Term("quilt", weight=-1.5),
            Term("John 3:16"),
            Term("Ada", weight=0),
        ],
    ),
    ("deepgram", "model=nova-2\nE=mc2:2\n", [Term("E=mc2", weight=2)]),
    ("assemblyai", {"custom_spelling": [{"from": ["v x", "vex"], "to": "VX"}]}, [Term("VX", ["v x", "vex"])]),
    ("assemblyai", {"VX": ["v x"], "Ada": "aida"}, [Term("VX", ["v x"]), Term("Ada", ["aida"])]),
    (
        "assemblyai",
        {
            "audio_url": "a.mp3",
            "keyterms_prompt": ["Tern Point"],
            "word_boost": ["Ada"],
            "boost_param": "high",
            "custom_spelling": [{"from": ["vex"], "to": "VX"}],
        },
        [Term("Tern Point"), Term("Ada", weight=1.5), Term("VX", ["vex"])],
    ),
    ("assemblyai", {"word_boost": ["Ada"], "boost_param": " Low"}, [Term("Ada", weight=0.5)]),
    ("assemblyai", {"keyterms_prompt": ["Ada", "Bob"]}, [Term("Ada"), Term("Bob")]),
    ("assemblyai", {"word_boost": ["Ada"], "custom_spelling": None}, [Term("Ada")]),
    ("assemblyai", {"sampleRate": 16000, "keytermsPrompt": '["Ada"]'}, [Term("Ada")]),
    ("assemblyai", ["Ada", "Bob"], [Term("Ada"), Term("Bob")]),
    (
        "google",
        {
            "phraseSets": [{"inlinePhraseSet": {"name": "x", "phrases": [{"value": "${ships} ${ports}"}]}}],
            "customClasses": [
                {"name": "ships", "items": [{"value": "Tern"}, {"value": "Auk"}]},
                {"name": "projects/1/locations/global/customClasses/ports", "items": [{"value": "Quay"}]},
            ],
        },
        [Term("Tern Quay"), Term("Auk Quay")],
    ),
    ("google", {"config": {"speechContexts": [{"phrases": ["Ada"], "boost": 20}]}}, [Term("Ada", weight=2)]),
    (
        "deepgram",
        "curl \\\n  --request POST \\\n  --url 'https://a.test/listen?replace=zoo+lip:Zulip&keyterm=Ada' \\\n  -s\n",
        [Term("Zulip", ["zoo lip"]), Term("Ada")],
    ),
    ("deepgram", {"model": "x", "keywords": ["Bob:2"], "keyterm": "Ada"}, [Term("Bob", weight=2), Term("Ada")]),
    ("aws", {"VocabularyName": "x", "Phrases": ["Tern-Point", "V.X."]}, [Term("Tern Point"), Term("VX", ["V X"])]),
    ("funasr", {"chunk_interval": 10, "hotwords": '{"ada": 30}'}, [Term("ada", weight=1.5)]),
    ("speechmatics", {"additionalVocab": [{"content": "VX", "soundsLike": ["vex"]}]}, [Term("VX", ["vex"])]),
    (
        "fluidaudio",
        {
            "alpha": 0.5,
            "terms": [
                {"text": "Quillon", "aliases": ["quill on"], "weight": 2.25, "tokenIds": [1]},
                {"text": "Ada", "weight": 10},
                {"text": "Bob", "weight": 0},
            ],
        },
        [Term("Quillon", ["quill on"], 0.5), Term("Ada")],
    ),
    ("fluidaudio", "# names\nQuillon: quill on, kwilon\nAda\n", [Term("Quillon", ["quill on", "kwilon"]), Term("Ada")]),
]


@pytest.mark.parametrize(("format", "content", "terms"), SAMPLES, ids=[sample[0] for sample in SAMPLES])
def test_each_format(tmp_path, format, content, terms):
    assert load_vocabulary(write(tmp_path / "a", content), format=format) == terms


def test_the_four_columns_of_aws_raise_no_warning(tmp_path):
    assert read_lists(write(tmp_path / "a", AWS_TABLE), format="aws").findings == []


@pytest.mark.parametrize(
    ("format", "content", "warning"),
    [
        ("google", {"phrases": ["in $MONTH", "Ada"]}, "'in $MONTH' is left out"),
        ("google", {"phraseSets": [{"phraseSet": "projects/x"}, {"phrases": ["Ada"]}]}, "'projects/x' is left out"),
        ("speechmatics", {"additional_vocab": ["Ada"], "x": {"replacements": [{"from": "a"}]}}, "are not read"),
    ],
)
def test_what_is_left_out_is_reported(tmp_path, caplog, format, content, warning):
    assert load_vocabulary(write(tmp_path / "a", content), format=format) == [Term("Ada")]
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("format", "content", "message"),
    [
        ("sherpa-onnx", "ADA\nTERN :2 POINT", "line 2: .*misplaced score"),
        ("sherpa-onnx", "ADA :high", "line 1: the weight of 'ADA' is 'high'"),
        ("google", {"phraseSets": [{"phraseSet": "projects/x"}]}, "an array named 'phrases'"),
        ("speechmatics", [{"text": "Ada"}], "item 1: .* but not 'content'"),
        ("assemblyai", [{"from": ["aida"]}], "item 1: .* but not 'to'"),
        ("assemblyai", {"audio_url": "a.mp3"}, "it holds none of 'keyterms_prompt'"),
        ("deepgram", "replace=um", "line 1: replace=um deletes words"),
        ("fluidaudio", '// old\n{"terms": []}', "not valid JSON.*line 1"),
        ("fluidaudio", {"words": []}, "an array named 'terms'"),
    ],
)
def test_bad_files(tmp_path, format, content, message):
    with pytest.raises(VocabularyError, match=message):
        load_vocabulary(write(tmp_path / "a", content), format=format)


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ("Ada\nTERM :2.5", "sherpa-onnx"),
        ("Ada:2", "deepgram"),
        ("vx_vx_v x", "nemo-ctc"),
        ("Phrase,DisplayAs", "aws"),
        ("written,weight", "csv"),
        ('["Ada"]', "json"),
        ("Ada: aida\nBob", "fluidaudio"),
        ("Ada 20\nTern Point 30", "funasr"),
        ("Route 66\nJohn 3:16\nMad Max: Fury Road\nwritten\nAda", None),
        ("Route 66", None),
    ],
)
def test_a_plain_list_is_never_guessed_at_but_a_likeness_is_named(tmp_path, caplog, content, format):
    assert load_vocabulary(write(tmp_path / "a.txt", content)) == list(map(Term, content.split("\n")))
    advice = [message.partition("; ")[2] for message in caplog.messages]
    assert advice == ([f"if the format is {format}, give --vocab-format"] if format else [])


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        ("Ada\u00a0:2.5", "if the format is sherpa-onnx"),
        ("Ada\t2\nBob\t3", "if the format is tsv"),
        ("Ada, Bob, Cy", "give each a line"),
        ("1. Ada\n1. Bob", "remove any bullets"),
        ('"Ada",\n"Bob"', "remove any bullets"),
        ("Smith, John\nJones, Ada\nLynch, Pierce, Fenner\n3. Liga", None),
    ],
)
def test_other_layouts_of_a_plain_list_are_named(tmp_path, content, remedy):
    warnings = [found.message for found in read_lists(write(tmp_path / "a", content)).findings if not found.is_error]
    assert [remedy in warning for warning in warnings] == ([True] if remedy else [])
