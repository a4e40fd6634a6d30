"""How `--clean` writes amounts: those of written transcripts are spelled out in place, cleaned and compared.

python -m benchmarks.amounts ../shared/earnings/test
"""

import argparse
import collections
import random
import re
from collections.abc import Callable
from pathlib import Path

from num2words import num2words

from jaxbias import writers

Forms = tuple[str, str]  # as it is said, and as the style writes it

_NUMBER = r"(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*|0)(?:\.\d+)?"
_SCALE = r"(?: (?:million|billion|trillion))?"
_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
_CONTEXT = 60  # characters on each side
_choose = random.Random(0).choice


def say_number(digits: str) -> str:
    whole, _, places = digits.replace(",", "").partition(".")
    value, zero = int(whole), _choose(["zero", "oh"])
    said = num2words(value)
    if 1100 <= value < 2000 and value % 100 == 0:
        said = _choose([said, f"{num2words(value // 100)} hundred"])
    said = said.replace(",", "").replace("-", _choose("- ")).replace(" and", _choose([" and", ""]))
    said = re.sub("^one hundred", _choose(["one hundred", "a hundred"]), said)
    if places == "5" and 0 < value < 100 and _choose([True, False, False]):
        return f"{said} and a half"
    if places:
        said = _choose([said, ""]) if value == 0 else said
        return f"{said} point {' '.join(num2words(digit).replace('zero', zero) for digit in places)}".strip()
    return said


def say_year(digits: str) -> str:
    in_full = num2words(digits).replace(" and", _choose([" and", ""]))
    return _choose([num2words(digits, to="year")] * 3 + [in_full] * (digits >= "2000")).replace("-", _choose("- "))


def grouped(digits: str) -> str:
    whole, point, places = digits.replace(",", "").partition(".")
    return f"{int(whole):,}{point}{places}"


def money(number: str, scale: str) -> Forms:
    if scale or "." not in number:
        return f"{say_number(number)}{scale} dollar{'s' * (number + scale != '1')}", f"${grouped(number)}{scale}"
    whole, places = number.split(".")
    if len(places) > 2:
        return f"{say_number(number)} dollars", f"${grouped(number)}"
    cents = int(places.ljust(2, "0"))
    said = f"{say_number(str(cents))} cent{'s' * (cents != 1)}"
    if whole == "0":
        return said, f"{cents} cent{'s' * (cents != 1)}"
    dollars = money(whole, "")[0]
    return (f"{dollars} and {said}", f"${grouped(whole)}.{cents:02}") if cents else (dollars, f"${grouped(whole)}")


def money_range(low: str, low_scale: str, high: str, scale: str) -> Forms:
    said, written = money(high, scale)
    return f"{say_number(low)}{low_scale} to {said}", f"${grouped(low)}{low_scale} to {written}"


def date(month: str, day: str, year: str) -> Forms:
    said = f"{month} {num2words(day, to=_choose(['ordinal'] * 3 + ['cardinal'])).replace('-', _choose('- '))}"
    return (
        (f"{said}{_choose([',', ''])} {say_year(year)}", f"{month} {day}, {year}") if year else (said, f"{month} {day}")
    )


def time(hour: str, minutes: str, half: str) -> Forms:
    said = "" if minutes in ("", "00") else f" {'oh ' * (minutes < '10')}{num2words(minutes)}"
    marks = _choose([f"{half.upper()}M", f"{half.lower()}.m."])
    return f"{num2words(hour)}{said} {marks}", f"{hour}{f':{minutes}' * bool(said)} {half.lower()}.m."


KINDS: dict[str, tuple[str, Callable[..., Forms]]] = {
    "range of money": (rf"\$({_NUMBER})({_SCALE}) to \$({_NUMBER})( [mb]illion)", money_range),
    "range of percentages": (
        rf"({_NUMBER})%? to ({_NUMBER})%",
        lambda low, high: (f"{say_number(low)} to {say_number(high)} percent", f"{low}% to {high}%"),
    ),
    "money": (rf"\$({_NUMBER})({_SCALE})", money),
    "percentage": (rf"({_NUMBER})%", lambda number: (f"{say_number(number)} percent", f"{grouped(number)}%")),
    "date": (rf"({_MONTH}) ([1-9]\d?)(?:st|nd|rd|th)?(?:,? (20\d\d))?", date),
    "time": (r"([1-9]\d?)(?::(\d\d))? ?([AaPp])(?:\.[Mm]\.|[Mm])", time),
    "quarter": (r"Q([1-4])", lambda number: (f"Q {num2words(number)}", f"Q{number}")),
    "year": (r"((?:19|20)\d\d)", lambda year: (say_year(year), year)),
    "other number": (
        rf"(?![01](?![\d.,]\d|\d| [mb]illion))({_NUMBER})({_SCALE})",
        lambda number, scale: (say_number(number) + scale, grouped(number) + scale),
    ),
}
_AMOUNT = re.compile(
    rf"(?<!\S)(?:{'|'.join(f'({pattern})' for pattern, _ in KINDS.values())})(?=[.,?]?(?:\s|$))"
    r"(?! (?i:hundred|thousand|[mb]illion|percent|dollar|euro|and a half))"  # the amount goes on in words
)


def clean(text: str) -> str:
    words = [{"text": word, "start": 0.0, "end": 0.0, "confidence": 1.0} for word in text.split()]
    row = {"pred_text": text, "plain_text": text, "words": words, "edits": [], "language": "en"}
    return writers.render("txt", row, layout=writers.Layout(clean=True)).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print each amount that is not in the style")
    args = parser.parse_args()
    counts: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for line in (line for path in sorted(args.folder.glob("*.txt")) for line in path.read_text("utf-8").splitlines()):
        for found in _AMOUNT.finditer(line):
            kind, parts = next((k, m.groups("")) for k, (p, _) in KINDS.items() if (m := re.fullmatch(p, found[0])))
            said, written = KINDS[kind][1](*parts)
            before, after = line[: found.start()][-_CONTEXT:], line[found.end() :][:_CONTEXT]
            text = clean(f"{before}{said}{after}".strip())
            styled = re.search(rf"(?<![^\s$]){re.escape(written)}(?![.,]?\d)", text)
            styled = styled and text.count(said) <= (before + after).count(said)
            verdict = "in the style" if styled else "left in words" if said in text else "other"
            counts[kind][verdict] += 1
            counts["all"][verdict] += 1
            if args.show and not styled:
                print(f"{verdict}: {before[-25:]}[{said}]{after[:25]}\n    {written} | {text[25:-25]}")
    for kind, count in counts.items():
        print(f"{kind}: {count.total()}", *(f"{n} {verdict}" for verdict, n in count.most_common()), sep="; ")


if __name__ == "__main__":
    main()
