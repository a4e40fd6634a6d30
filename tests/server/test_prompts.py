import pytest

from jaxbias.server.prompts import prompt_terms

CASES = {
    "": [],
    "kubectl": ["kubectl"],
    "cube control": ["cube control"],
    "kubectl, etcd, service mesh, Bank of Kigali": ["kubectl", "etcd", "service mesh", "Bank of Kigali"],
    "point of sale, Will Okafor, The Hague": ["point of sale", "Will Okafor", "The Hague"],
    "Go, Rust": ["Go", "Rust"],
    "etcd, gRPC, Zulip, out of office": ["etcd", "gRPC", "Zulip", "out of office"],
    "etcd\tgRPC | 'Zulip', ?": ["etcd", "gRPC", "Zulip"],
    "Grafana Hetzner": ["Grafana Hetzner", "Grafana", "Hetzner"],
    "kubectl\retcd\r": ["kubectl", "etcd"],
    "kubectl;etcd;": ["kubectl", "etcd"],
    "kubectl\r\nJohnson and Johnson\r\n": ["kubectl", "Johnson and Johnson"],
    "Terms:\n- kubectl\n- service mesh": ["kubectl", "service mesh"],
    "Glossary: gRPC, Node.js, Dr. Okafor, and Prof. Nguyen.": ["gRPC", "Node.js", "Dr. Okafor", "Prof. Nguyen"],
    "etcd, Brown vs. Green, approx. Zulip, AWS. Thank you all.": ["etcd", "Brown vs. Green", "approx. Zulip", "AWS"],
    "Vocabulary: dark store": ["dark store"],
    '["kubectl", "dark store"]': ["kubectl", "dark store"],
    "Apex 5,000, IT, S.W.I.F.T.": ["Apex 5,000", "IT", "S.W.I.F.T."],
    "Names: Aoife, Tadhg. Products: dark store, etcd": ["Aoife", "Tadhg", "dark store", "etcd"],
    "This is a call, as you know. Spell these right: etcd, dark store": ["etcd", "dark store"],
    "We will talk about Zelvora, dark store, etcd, gRPC and iPaaS.": ["dark store", "etcd", "gRPC", "iPaaS", "Zelvora"],
    "Hello, and welcome to the meeting.": [],
    "Fascinating. Sounds marvellous.": [],
    "Well, you know, I was, like, not sure.": [],
    "Please call Siobhan Okafor tomorrow": ["Siobhan Okafor", "Okafor", "Siobhan"],
    "東京、大阪、京都": ["東京", "大阪", "京都"],
    "C#, F#, A*, AT&T, snake_case": ["C#", "F#", "A*", "AT&T", "snake_case"],
    "- [ ] buy milk\n- [ ] call mom\n## Notes\nSee [[Project Kazoo]]": ["Project Kazoo"],
    "**Kazoo**": ["Kazoo"],
    "*etcd*, `dark store`, <b>gRPC</b>, ==Zulip==, ~~Hipchat~~, #iPaaS": [
        "etcd",
        "dark store",
        "gRPC",
        "Zulip",
        "iPaaS",
    ],
    "[Zulip](https://zulip.example), https://etcd.example, Q&amp;A, ![[photo.png]]": ["Zulip", "Q&A"],
    "Zulip, etcd, {{title}}": ["Zulip", "etcd"],
    "[[people/Aoife#Early life|her]]": ["Aoife"],
    "etcd\ngRPC\nZulip\n> - dark store\n\t1. iPaaS\n\t2. Go": ["etcd", "gRPC", "Zulip", "dark store", "iPaaS", "Go"],
    "| etcd | gRPC |\n|---|---|\n```python\nimport os\n```\n```\nZulip\n```": ["etcd", "gRPC", "Zulip"],
    "Giuseppe Verdi, Ludwig van Beethoven, Rio de Janeiro": [
        "Giuseppe Verdi",
        "Ludwig van Beethoven",
        "Rio de Janeiro",
    ],
    "etcd, a\x00b, " + "x" * 300: ["etcd"],
}


@pytest.mark.parametrize("prompt", CASES, ids=lambda prompt: ascii(prompt[:30]))
def test_a_list_gives_its_items_as_typed_and_prose_its_names(prompt):
    assert {term.written for term in prompt_terms(prompt, "en")} == set(CASES[prompt])


GERMAN, ENGLISH = "Wir haben gestern mit Okafor über Zelvora gesprochen.", "Please write down everything about Aoife."


@pytest.mark.parametrize("spoken", ["en", "de"])
def test_each_sentence_is_read_in_its_own_language(spoken):
    assert {term.written for term in prompt_terms(f"{GERMAN} {ENGLISH}", spoken)} == {"Okafor", "Zelvora", "Aoife"}


def test_a_star_inside_a_word_is_no_markup():
    terms = prompt_terms("E*TRADE, *Kazoo*, M*A*S*H", "en")
    assert [term.written for term in terms] == ["E*TRADE", "Kazoo", "M*A*S*H"]
