"""English amounts in one style, whether the model wrote words or digits: "4.5%", "$1.2 billion", "10% to 15%".

A numeral is all the number words that stand together. It is converted only if the whole of it reads as one number, so
nothing is half converted. No value is guessed: what can be read in two ways stays as it is.
"""

import collections
import dataclasses
import itertools
from collections.abc import Iterator
from decimal import Decimal

import regex
from num2words import num2words

from jaxbias.writers.cleaning import numerals
from jaxbias.writers.cleaning.dates import find_dates
from jaxbias.writers.cleaning.numerals import (
    CARDINALS,
    LARGE,
    MEASURE,
    MULTIPLIERS,
    ORDINAL,
    PART,
    PLURAL,
    SCALES,
    UNITS,
    Number,
    Rewrite,
)

_NUMERAL = rf"""(?x:
    (?: a[ ](?={LARGE}) | (?:oh[ ])?point[ ] )? {PART}
    (?: (?!(?<=\d)[ -]\d) (?:[ ](?:oh?|point))* [ -] {PART}         # digits beside digits are another number
      | (?:[ ]point|(?<=point(?:[ ]\w+){{1,9}})) [ ]oh?\b
      | [ ]and[ ](?:a|one|three)[ -](?:half|quarters?)\b
      | (?<={LARGE}) (?:,?[ ]and|,)[ ] (?:a[ ](?={LARGE}))? {PART}  # the rest of the number, or perhaps another
    )*+
    (?: (?:(?<={LARGE})[ ]and)? [ -]                                # "twenty first", "two thirds"
        (?:(?<=(?:ty|one|two|and|{LARGE})[ -]){ORDINAL}|{PLURAL}|half\b|quarters?(?=[ ]of\b)) )?+
    (?: -(?!per|dollar|euro|\d|[$])\w* | ['’]s\b )*+                    # "sixty five-year-old"
)"""
_AMOUNT = numerals.whole_words(
    rf"(?P<sign>[$€£¥])?(?P<numeral>{_NUMERAL}|{ORDINAL}|a(?= dollar (?:and )?{PART}))"
    rf"(?:[-–]\$?(?P<upper>(?=\d){_NUMERAL}))?(?P<unit>{'|'.join(UNITS.values())})?"
)
_JOINT = regex.compile(r",? and |, ")
_MEASURED = regex.compile(MEASURE, regex.IGNORECASE)
_CENTS = regex.compile(r" cents?\b")
_ENDS_PHRASE = regex.compile(
    r"\W*$|[^\w ]| (?:a|and|as|at|but|compared|for|from|in|of|on|or|per|to|versus|which|with)\b"
)
_BEFORE_YEAR = regex.compile(r"\b(?:in|since|year) $", regex.IGNORECASE)
# "A tenth", "a thirty second spot" and "fiscal twenty first quarter". The ordinal's last word stands between the bars.
_NO_RANK = regex.compile(
    r"\ba \|| \|second\| (?!of\b|consecutive|straight|annual)\w|\|(?:first|third|fourth)\| (?:quarter|half)"
)
_VAGUE = regex.compile(r"\b(?:few|several|couple|many|some|odd|per|half|quarter|(?:couple|third|quarters?|\w+th) of) $")
_LABEL = regex.compile(r"\b(?:slides?|pages?|fiscal|FY|year|quarter|month|week|phase|number|in) $", regex.IGNORECASE)
# After any other word "point" may be a noun, as in "at this point five percent have left".
_BEFORE_POINT = regex.compile(
    r"(?:^|[^\w ] ?|\b(?:a|about|and|are|around|at|between|by|down|fell|from|grew|is|just|minus|negative|of|or|over"
    r"|plus|rose|than|to|under|up|versus|was|were|\w+ly|\w+ed) )$",
    regex.IGNORECASE,
)
# A unit in the singular and then a plural, as in "day orders". The number before it may count those too.
_MODIFIES_PLURAL = regex.compile(
    r"""[ -](?: minute|hour|day|night|week|month|year|dollar|euro(?![ ]cent)|cent|pound|inch|foot|yard|mile|met(?:er|re)
              | ounce|gallon|lit(?:er|re)|gram|ton|acre|watt|bit|page|star|point|store?y|bedroom|seat|person|way )
        (?: [ -] (?!(?:and|at|for|from|in|of|on|or|to|with)\b) \w+ )?   # "year old"
        [ -] (?: \w\w+[^\Wisu]s|people|men|women|children )\b""",
    regex.VERBOSE,
)
_ARTICLE = regex.compile(r"\b(?:an?|each|every|this) $", regex.IGNORECASE)
_CONTEXT = 32  # characters on each side of an amount, enough for the patterns above


@dataclasses.dataclass(frozen=True)
class Amount:
    """A numeral with its unit, which is "%", a currency's sign or empty. Its `number` is None if it must stay."""

    start: int
    end: int
    words: list[str]
    number: Number | None
    unit: str
    before: str
    after: str

    @property
    def is_lone_word(self) -> bool:
        """As in "no one" and "zero emissions", where it is no amount."""
        return self.words in (["one"], ["zero"]) and not self.unit and not _MEASURED.match(self.after)

    @property
    def is_money(self) -> bool:
        return self.unit not in ("", "%")


def find_amounts(text: str) -> list[Rewrite]:
    """What to write in place of each amount, date and time in `text`, in order."""
    rewrites, rest = find_dates(text)
    amounts = collections.deque[Amount]()
    for amount in (amount for found in _AMOUNT.finditer(rest) for amount in _read(found)):
        if amounts and (whole := _with_cents(amounts[-1], amount, rest[amounts[-1].end : amount.start])):
            amounts[-1] = whole
        else:
            amounts.append(amount)
    while amounts:
        amount = amounts.popleft()
        if amounts and (both := _write_range(amount, amounts[0], rest[amount.end : amounts[0].start])) is not None:
            rewrites += both
            amounts.popleft()
        elif written := _write(amount):
            rewrites.append(Rewrite(amount.start, amount.end, written))
    return sorted(rewrite for rewrite in rewrites if rewrite.text != text[rewrite.start : rewrite.end])


def _read(found: regex.Match[str]) -> Iterator[Amount]:
    """The amount, or the several that it turns out to be, as "between one hundred and two hundred" does."""
    text, sign = found.string, found["sign"] or ""
    unit = next((unit for unit, said in UNITS.items() if regex.fullmatch(said, found["unit"] or "", regex.I)), "")
    spans = _numbers_in(text, found.start("numeral"), found.end("numeral"), unit) + (
        [found.span("upper")] if found["upper"] else []
    )
    for span in spans:
        words = numerals.split_words(text[slice(*span)])
        start, own_unit = (found.start(), sign) if span == spans[0] else (span[0], "")
        end, own_unit = (found.end(), own_unit or unit) if span == spans[-1] else (span[1], own_unit)
        before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
        if (
            words[0] == "a"
            and words[1:]
            and text.endswith(("dollar", "euro"), 0, end)
            and not _ENDS_PHRASE.match(after)
        ):
            start += len("a ")  # it is also the article of "a hundred dollar bill"
        is_clear = not (len(spans) == 1 and sign and unit not in ("", sign)) and _is_clear(
            words, before, after, own_unit
        )
        is_clear &= not (_MODIFIES_PLURAL.match(text, span[1]) and _may_be_two(words) and not _ARTICLE.search(before))
        yield Amount(start, end, words, _number(words) if is_clear else None, own_unit, before, after)


def _numbers_in(text: str, start: int, end: int, unit: str) -> list[tuple[int, int]]:
    """Cuts a numeral at a comma or "and", if it cannot be one number and there is only one way to make it several."""

    def reads(start: int, end: int) -> bool:
        return _number(numerals.split_words(text[start:end])) is not None

    joints = list(_JOINT.finditer(text, start, end))
    if not joints or len(joints) > 6 or reads(start, end):
        return [(start, end)]
    if unit != "%" and _number(numerals.split_words(_JOINT.sub(" ", text[start:end]))):
        return [(start, end)]  # "two million and fifty thousand" may be one number, or two
    for count in range(1, len(joints) + 1):
        ways = [
            list(zip([start, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), end], strict=True))
            for cuts in itertools.combinations(joints, count)
        ]
        if ways := [spans for spans in ways if all(reads(*span) for span in spans)]:
            return ways[0] if len(ways) == 1 else [(start, end)]
    return [(start, end)]


def _number(words: list[str]) -> Number | None:
    """The "one" of "one hundred" may be said as "a", or not at all."""
    return numerals.read_number(["one", *words[words[0] == "a" :]] if words[0] in ("a", "hundred") else words)


def _is_clear(words: list[str], before: str, after: str, unit: str) -> bool:
    """Whether a numeral that reads as a number can only mean that number."""
    if not set(SCALES).isdisjoint(words) and words[-1] not in SCALES and "thousand" not in words:  # "two million five"
        return False
    has_unit = bool(unit or _MEASURED.match(after))
    if words[:2] == ["one", "point"] and before.lower().endswith("at "):  # "at one point two people left"
        return has_unit or words[-1] in SCALES
    if words[0] == "point":
        is_amount = has_unit or words[-1] in SCALES or bool(regex.match(rf" to (?:point )?{PART}", after))
        return is_amount and bool(_BEFORE_POINT.search(before))
    if words[0] in ("a", "hundred"):
        is_loose = words == ["hundred"] or (len(words) == 2 and words[0] == "a" and words[1] in SCALES)
        return not _VAGUE.search(before.lower()) and (has_unit or not is_loose)  # "thanks a million"
    return True


def _may_be_two(words: list[str]) -> bool:
    """Whether a count and a size may run together, as in "two hundred one day orders"."""
    cuts = (cut for cut in range(1, len(words)) if words[cut] in CARDINALS and words[cut - 1] != "and")
    return words[-1] not in SCALES and any(_number(words[:cut]) and _number(words[cut:]) for cut in cuts)


def _with_cents(money: Amount, cents: Amount, joint: str) -> Amount | None:
    """The two as one, if they are: "two dollars and five cents", "a dollar fifty"."""
    named = _CENTS.match(cents.after)
    pair = numerals.read_pair(cents.words)
    count = pair or numerals.read_whole(cents.words)
    if not (money.is_money and count and count < 100 and not cents.unit and joint in (" ", " and " * bool(named))):
        return None
    if money.number and (money.number.scale or money.number.value % 1):
        return None
    is_clear = named or (pair and _ENDS_PHRASE.match(cents.after))  # unlike "paid five dollars ten years ago"
    number = Number(money.number.value + count * Decimal("0.01")) if money.number and is_clear else None
    end, after = (cents.end + named.end(), cents.after[named.end() :]) if named else (cents.end, cents.after)
    return dataclasses.replace(money, end=end, words=money.words + cents.words, number=number, after=after)


def _write(amount: Amount) -> str | None:
    if amount.number is None:
        return _write_ordinal(amount)
    if amount.is_lone_word or amount.words == ["a"]:
        return None
    return _styled(amount, amount.number, amount.unit)


def _write_ordinal(amount: Amount) -> str | None:
    value = numerals.read_ordinal(amount.words)
    if value is None or not 10 <= value < 1000 or _NO_RANK.search(f"{amount.before}|{amount.words[-1]}|{amount.after}"):
        return None
    return num2words(value, to="ordinal_num")


def _write_range(low: Amount, high: Amount, joint: str) -> list[Rewrite] | None:
    """Both ends are converted, or neither. None if the two are no range."""
    is_dash = joint in ("-", "–", "-$", "–$")
    if not (is_dash or joint in (" to ", " or ") or (joint == " and " and low.before.lower().endswith("between "))):
        return None
    if not (low.number and high.number):
        return None if low.unit and low.number else []
    first, last = low.number, high.number
    if not first.scale and (not low.unit or (low.is_money and low.words[0][0].isdigit())):
        shares_thousand = high.words[-1] == "thousand" and first.value * 1000 < last.value < 10**6
        if shares_thousand:  # it then stays a word, which serves both ends as "million" does
            last = Number(last.value / 1000, "thousand")
        if any(0 < first.value * MULTIPLIERS[word] < last.value for word in high.words if word in MULTIPLIERS):
            return []  # "two to three hundred" may start at 2 or at 200
    if not (low.unit or high.unit or last.scale or _MEASURED.match(high.after)):
        is_idiom = (low.is_lone_word or high.is_lone_word) and {first.value, last.value} <= set(range(10))
        if is_dash or is_idiom:  # "50-50", "one or two"
            return []
    rises = first.value < last.value
    if high.is_lone_word or (low.is_lone_word and not rises):
        return None
    unit, high_unit = low.unit, high.unit
    if joint != " or " and not unit and not _LABEL.search(low.before):
        falls = low.before.lower().endswith("from ") and not last.scale
        is_alike = high.is_money and bool(last.scale) if first.scale else rises or falls
        unit = high.unit if is_alike else ""
    elif low.is_money and not high_unit and (is_dash or (rises and _ENDS_PHRASE.match(high.after))):
        high_unit = unit
    start = f"{unit}{first}" if last.scale and unit not in ("", "%") else _styled(low, first, unit)
    return [Rewrite(low.start, high.end, start + (" to " if is_dash else joint) + _styled(high, last, high_unit))]


def _styled(amount: Amount, number: Number, unit: str) -> str:
    words = amount.words
    if unit == "%":
        return f"{number}%"
    if unit == "$" and (cents := regex.fullmatch(r"0\.(\d\d)", str(number))):
        return f"{int(cents[1])} cent{'s' * (cents[1] != '01')}"
    if unit:
        has_tenths = not number.scale and number.value.as_tuple().exponent == -1
        return f"{unit}{number}{'0' * has_tenths}"
    if len(words) == 1 and words[0].isdigit():  # it may be a code, which takes no comma
        return words[0]
    is_year = numerals.read_year(words) and (words[-1] not in MULTIPLIERS or _BEFORE_YEAR.search(amount.before))
    return str(number.value) if is_year and not _MEASURED.match(amount.after) else str(number)
