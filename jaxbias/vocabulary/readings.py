"""Readings that a written form gets for free."""

import re

_INNER_MARK = re.compile(r"(?<=\w)[.,](?=\w)|(?<=[^\W\d])[.,](?= )")


def automatic_readings(written: str) -> list[str]:
    """Other ways a model may write `written` when it is spoken, the likeliest first."""
    if written.isalpha():
        return []
    forms = [written, _INNER_MARK.sub("", written)]
    forms += [form.replace("&", " and ") for form in forms]
    return list(dict.fromkeys(" ".join(form.split()) for form in forms))[1:]
