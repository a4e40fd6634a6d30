"""Clean text: fillers, stutters and amounts."""

from decimal import Decimal

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from num2words import num2words

from jaxbias import Term, writers
from tests.writers.rows import edited

CLEAN = writers.Layout(clean=True)


def clean(said):
    return writers.render("txt", edited(said), layout=CLEAN).removesuffix("\n")


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("Um, we, uh, sold twenty-five point five tons, uh.", "We sold 25.5 tons."),
        ("Yes. Uh. Um, no. The ER is uh-huh fine", "Yes. No. The ER is uh-huh fine"),
        ("No one waits a second in the third quarter.", "No one waits a second in the third quarter."),
        ("Three hundred and twelve million, or one point two billion", "312 million, or 1.2 billion"),
        ("In twenty twenty four, on the twenty first", "In 2024, on the 21st"),
        ("A hundred and six men, hundreds, and 2 thousand", "106 men, hundreds, and 2,000"),
        ("We had twenty, five had left", "We had 20, 5 had left"),
        ("Capital One hundred and seven eleven sold two", "Capital One hundred and seven eleven sold 2"),
        ("Ask [am>um] at [forty too>forty two] or Channel Four", "Ask um at forty two or Channel Four"),
        ("Dial five oh five, one two three", "Dial five oh five, one two three"),
        ("Up twenty twenty two percent in twenty twenty two", "Up twenty twenty two percent in 2022"),
        ("In twenty twenty, two percent, or nineteen twenty million", "In 2020, 2%, or nineteen twenty million"),
        ("Up point five to five point oh, at that point, six", "Up 0.5 to 5.0, at that point, 6"),
        ("One or two of two and a half million, or two to three", "One or two of 2.5 million, or 2 to 3"),
        ("A sixty five-year-old of the nineteen nineties", "A sixty five-year-old of the nineteen nineties"),
        ("A thirty second spot on the twenty second of May", "A thirty second spot on the 22nd of May"),
    ],
)
def test_clean_text(said, written):
    terms = {"terms": [Term("Capital One")], "own_terms": [Term("seven eleven")]}
    assert writers.render("txt", edited(said), layout=CLEAN, **terms) == f"{written}\n"


@pytest.mark.parametrize("language", ["de", None])
def test_fillers_and_numbers_are_those_of_the_language(language):
    fields = edited("Er kommt, äh, morgen um zweiundzwanzig Uhr nach Hause.", language=language)
    assert writers.render("txt", fields, layout=CLEAN) == "Er kommt morgen um 22 Uhr nach Hause.\n"


AMOUNTS = """
the hundred and thirty six million | the 136 million
a hundred and 36 million dollars | $136 million
up point one percent, 4.5 percent, 3 per cent and 7 % | up 0.1%, 4.5%, 3% and 7%
1 billion dollars, $222 million and $5 million dollars | $1 billion, $222 million and $5 million
one point oh five billion euros | €1.05 billion
three point twenty five, or five point two oh percent | 3.25, or 5.20%
25000 dollars, 500 thousand dollars and 1.5 dollars | $25,000, $500,000 and $1.50
twelve hundred and fifty people in 90210 | 1,250 people in 90210
two million five hundred thousand | 2,500,000
a hundred million dollar deal, a five-million-dollar charge | a $100 million deal, a $5 million charge
two dollars and five cents, or a dollar fifty per share | $2.05, or $1.50 per share
forty two cents, $0.42, $0.05 and one cent | 42 cents, 42 cents, 5 cents and 1 cent
one and a half percent of one percentage point | 1.5% of 1 percentage point
ten to fifteen percent, 10-15% and 10 to 15% | 10% to 15%, 10% to 15% and 10% to 15%
between one and two percent, or one or two percent | between 1% and 2%, or 1 or 2%
between one hundred and two hundred | between 100 and 200
five to six million dollars, or $5-6 million | $5 to $6 million, or $5 to $6 million
nine hundred million to one point one billion dollars | $900 million to $1.1 billion
two dollars and ten cents to two dollars and twenty cents | $2.10 to $2.20
from twenty nineteen to fifteen percent | from 2019 to 15%
on slide five to ten percent | on slide 5 to 10%
two hundred one day orders, forty two bedroom flats | two hundred one day orders, forty two bedroom flats
twenty five dollar bills, thirty six month old babies | twenty five dollar bills, thirty six month old babies
two hundred one days, two hundred and one day orders | 201 days, 201 day orders
a twenty one day sales trial, ninety day notes | a 21 day sales trial, 90 day notes
the forty five day period for claims | the 45 day period for claims
twenty million or five percent | 20 million or 5%
five million, twenty percent up | 5 million, 20% up
in two thousand and twenty two, two thousand came | in 2022, 2,000 came
two thousand nineteen and twenty twenty | 2019 and 2020
March thirty first twenty twenty and March 31st, 2020 | March 31, 2020 and March 31, 2020
June thirty twenty twenty, or March twenty twenty one | June 30, 2020, or March 2021
at ten thirty AM, 9.05pm and five p.m. today | at 10:30 a.m., 9:05 p.m. and 5 p.m. today
at eight thirty Eastern, or one o'clock | at 8:30 Eastern, or 1 o'clock
Q three twenty twenty, 3Q and q 4 | Q3 2020, Q3 and Q4
the twenty twenty first quarter | the 2020 first quarter
twenty to thirty thousand dollars | $20 to $30 thousand
$0.50 to $1.10, or $5-$6 | 50 cents to $1.10, or $5 to $6
sixty three euro cents | 63 euro cents
thirty seconds, twenty months | 30 seconds, 20 months
"""
UNCLEAR = """
one twenty five million dollars
two to three hundred million dollars
twenty thirty people
a dollar five, or a two- to three-year plan
at one point two people left
two million five
one billion and fifty million
four thousand, nine hundred and five
a few hundred million dollars
half a million dollars
two thirds, one tenth, a tenth and three quarters of a percent
at this point five percent have left
paid five dollars ten years ago
fiscal twenty first quarter
which one am I, thanks a million, on a dollar basis
COVID-19, 1/2, 10:30, 50-50, 007, 1-800-555-0100 and $0.425
"""
STUTTERS = """
We're we're glad that I I I came | We're glad that I came
The, the rate of of growth | The rate of growth
So we have, uh, we have it in the in the plan | So we have it in the plan
we li laid out the w what I saw | we laid out the what I saw
Th- the acquis acquisition | The acquisition
and it it grew, you you know | and it grew, you know
"""
MEANT = """
He had had enough of that that day, a very very net net gain.
If you look at it, it is what we do, we do well.
I told you you would log in in the morning.
It is more and more and more. We. We go to Bora Bora.
The short- and long-term plan is plan B because it is a A A rating.
"""


@pytest.mark.parametrize("case", (AMOUNTS.strip() + STUTTERS).splitlines())
def test_one_style(case):
    said, written = case.split(" | ")
    assert clean(said) == written
    assert clean(written) == written


@pytest.mark.parametrize("said", (UNCLEAR.strip() + MEANT).splitlines())
def test_what_is_unclear_or_meant_stays(said):
    assert clean(said) == said


@st.composite
def spoken(draw, largest=10**12 - 1):
    """A whole number, and one of the ways to say it."""
    value = draw(st.integers(2, 1200) | st.integers(2, largest)) % (largest + 1) or 2
    said = num2words(value).replace(",", "")
    if value > 10**6:  # "two million five" and "a million and fifty thousand" are unclear
        assume(value % 10**6 == 0 or value % 10**6 >= 1000)
        said = said.replace("illion and", "illion")
    for old, new in draw(st.sets(st.sampled_from([("-", " "), (" and", "")]))):
        said = said.replace(old, new)
    if said.startswith("one hundred ") and draw(st.booleans()):
        said = draw(st.sampled_from(["a", ""])) + said.removeprefix("one")
    return value, said.strip()


def value_of(written):
    digits, _, scale = written.strip("$%").partition(" ")
    return Decimal(digits.replace(",", "")) * {"": 1, "million": 10**6, "billion": 10**9}[scale]


@given(spoken(), st.sampled_from(["", " dollars", " percent"]))
def test_a_whole_number_keeps_its_value(number, unit):
    value, said = number
    written = clean(f"up {said}{unit}").removeprefix("up ")
    assert value_of(written) == value
    assert (written[0] == "$", written[-1] == "%") == (unit == " dollars", unit == " percent")


@given(spoken(999), st.text("0123456789", min_size=1, max_size=3), st.sampled_from(["zero", "oh"]), st.booleans())
def test_a_decimal_keeps_its_value(number, places, zero, scaled):
    value, said = number
    said += " point " + " ".join(num2words(digit).replace("zero", zero) for digit in places) + " million" * scaled
    assert value_of(clean(f"up {said} dollars").removeprefix("up ")) == Decimal(f"{value}.{places}") * 10 ** (
        6 * scaled
    )


WORDS = "oh one two five nineteen twenty ninety hundred thousand million point".split()  # noqa: SIM905


@given(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).filter(
        lambda words: {words[0], words[-1]}.isdisjoint({"oh", "point"})
    )
)
def test_number_words_are_converted_whole_or_not_at_all(words):
    said = " ".join(words)
    written = clean(f"up {said} percent").removeprefix("up ")
    assert written == f"{said} percent" or value_of(written) >= 0
