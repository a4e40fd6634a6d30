"""The way back from a corrected row to the model's own, to which pages and reviews always refer.

A corrected row has the field `review`. It holds all the `decisions` so far, the model's `edits` and `suggestions`, and
under `words` what each stretch of corrected words has replaced.
"""

import hashlib
from typing import Any

from jaxbias.writers.rows import OutputRow

REVIEW_VERSION = 1  # of the file that a page saves

_FIELDS = {"decisions", "edits", "suggestions", "words"}


def unreviewed(row: OutputRow) -> OutputRow:
    """`row` as it was before any review."""
    if not (review := _review(row)):
        return row
    words = list(row["words"])
    for change in reversed(review["words"]):
        place, count = change["place"], change["count"]
        nearest = row["words"][place : place + 1] or row["words"][-1:]  # speakers may have been labelled since
        speaker = {"speaker": nearest[0]["speaker"]} if nearest and "speaker" in nearest[0] else {}
        words[place : place + count] = [word | speaker if count else speaker | word for word in change["were"]]
    text = row["plain_text"]
    for edit in review["edits"]:
        text = text[: edit["offset"]] + edit["after"] + text[edit["offset"] + len(edit["before"]) :]
    fields = {"pred_text": text, "words": words, "edits": review["edits"], "suggestions": review["suggestions"]}
    return {name: value for name, value in row.items() if name != "review"} | fields


def decisions_of(row: OutputRow) -> list[dict[str, Any]]:
    return _review(row).get("decisions", [])


def text_digest(row: OutputRow) -> str:
    """Stands for the text that the model wrote, with the list and without it. A review leaves it as it is."""
    texts = f"{unreviewed(row)['pred_text']}\0{row['plain_text']}"
    return hashlib.blake2b(texts.encode(errors="surrogatepass"), digest_size=12).hexdigest()


def _review(row: OutputRow) -> OutputRow:
    """A manifest may have a field of its own with this name."""
    review = row.get("review")
    return review if isinstance(review, dict) and review.keys() >= _FIELDS else {}
