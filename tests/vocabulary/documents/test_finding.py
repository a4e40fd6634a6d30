import pytest

from jaxbias.vocabulary.documents import rank_terms, terms_in

# Each text with all the terms that it gives.
CASES = [
    ("Kaitlyn moved the Grafana alerts to Zulip.", "Kaitlyn|Grafana|Zulip"),
    ("Headwinds remain. Operationally, we are fine. Dashboards load faster.", ""),
    ("Onboarding Roadmap And Next Steps", ""),
    ("Zulip Migration Plan", "Zulip"),
    ("GRAFANA ROLLOUT\n\nWe like Grafana.", "Grafana"),
    ("We use PyTorch, and PyTorch is not Pytorch.", "PyTorch"),
    ("THE COMPANY DISCLAIMS ANY WARRANTY, as we said. Do NOT rely on it.", ""),
    ("Ask Mark Hansen about it.", "Mark Hansen|Hansen"),
    ("Deane Dray\n\nThanks, Deane.", "Deane Dray|Deane"),
    ("We hear Deane Dray of RBC Capital Markets.", "Deane Dray|Deane|RBC Capital Markets|RBC"),
    ("Deane Dray, RBC Capital Markets", "Deane Dray|Deane|RBC Capital Markets|RBC"),
    ("Credit Suisse asked about credit.", "Credit Suisse|Suisse"),
    ("Ask Kaitlyn. Actually Mikkel knows.", "Kaitlyn|Mikkel"),
    ("Zulip Migration", "Zulip"),
    ("We grew in Industrial and Safety & Graphics.", "Safety & Graphics"),
    ("She left the Massachusetts Institute of Technology.", "Massachusetts Institute of Technology"),
    ("Over to Pontus Pontus Wachtmeister.", "Pontus Wachtmeister|Pontus|Wachtmeister"),
    ("Capital One lends to Bank of America.", "Capital One|Bank of America"),
    ("Meet Priya at Capital One.", "Priya|Capital One"),
    ("Blue Origin, Capital One, Zulip", "Blue Origin|Capital One|Zulip"),
    ("We met Kaitlyn of Zulip and Mikkel.", "Kaitlyn|Zulip|Mikkel"),
    ("We thank Chief Financial Officer Priya Okonkwo.", "Priya Okonkwo|Priya|Okonkwo"),
    ("It was Dr. John F. Kowalczyk who spoke on Monday.", "John F. Kowalczyk|Kowalczyk"),
    ("We hired Pieter van der Meulen.", "Pieter van der Meulen|Pieter|Meulen"),
    ("It went to the Food and Drug Administration.", "Food and Drug Administration"),
    ("We sued Johnson & Johnson and AT&T.", "Johnson & Johnson|AT&T"),
    ("Acme Robotics Inc.", "Acme Robotics"),
    ("Hetzner’s Zulip-based tool is non-GAAP.", "Hetzner|Zulip|GAAP"),
    ("It runs GPT-4o, Node.js and S/4HANA on an RTX 5090.", "GPT-4o|Node.js|S/4HANA|RTX 5090|RTX"),
    ("We paid INR 525 and INR 525, and had EBITDA 125 million higher.", "INR|EBITDA"),
    ("In Q3 of FY26 we made $4.2M, 10x more, by 9am on the 21st.", ""),
    ("We gave pembrolizumab, ran kubectl, and will recieve the rest.", "pembrolizumab|kubectl"),
    ("Uh, so, Umm, we th-think Graf- Grafana is, mm-hmm, Zuli, Zulip.", "Grafana|Zulip"),
    ("See https://zulip.example/Help, ops@hetzner.example, read_config or notes.pdf.", ""),
    ("We like Graﬁna™ and Pydan\u00adtic².", "Grafina|Pydantic"),
    ("今日はGrafanaの話です。", "Grafana"),
    ("", ""),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_terms_of_a_few_sentences(text, expected):
    assert {term.written for term in terms_in(text)} == {*expected.split("|")} - {""}


def test_german_nouns_are_not_names():
    text = (
        "Die Lieferkette ist stabil, sagte Finanzchef Jürgen Schäfer. Das Rechenzentrum der Firma Hetzner braucht "
        "Geduld und 40 Millionen Euro Gewinn."
    )
    assert {term.written for term in terms_in(text, "de")} == {"Jürgen Schäfer", "Hetzner"}


def test_a_language_without_a_dictionary():
    assert [term.written for term in terms_in("今日はGrafanaの話です。", "ja")] == ["Grafana"]


def test_rare_and_frequent_terms_come_first_with_their_counts_and_kinds():
    text = ["We host Zulip in Denmark under the GDPR.", "Zulip runs on the XR-7, as does kubectl."]
    terms = rank_terms(text)
    assert terms[0] == ("Zulip", 2, "name")
    assert terms[-1] == ("Denmark", 1, "name")
    assert {*terms[1:-1]} == {("GDPR", 1, "acronym"), ("XR-7", 1, "code"), ("kubectl", 1, "word")}
    assert rank_terms(reversed(text)) == terms
