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
    "etcd, a\x00b, " + "x" * 300: ["etcd"],
}


@pytest.mark.parametrize("prompt", CASES, ids=lambda prompt: ascii(prompt[:30]))
def test_a_list_gives_its_items_as_typed_and_prose_its_names(prompt):
    assert {term.written for term in prompt_terms(prompt, "en")} == set(CASES[prompt])
