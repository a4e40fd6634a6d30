"""Fills the templates of pages. A page is one file, with its style and scripts inside it."""

import base64
import functools
import hashlib
import importlib.resources
from typing import TYPE_CHECKING, Any

from jaxbias.io.terminal import printable

if TYPE_CHECKING:
    import jinja2


def fill(template: str, scripts: tuple[str, ...], **values: Any) -> str:
    """`scripts` name files in templates/scripts. They become one module, in which each may use those before it."""
    script, digest = _module(scripts)
    return _templates().get_template(template).render(values, script=script, script_digest=digest)


@functools.cache
def _module(names: tuple[str, ...]) -> tuple[str, str]:
    """The script, and the digest by which the page's content policy lets it alone run."""
    folder = importlib.resources.files(__package__) / "templates" / "scripts"
    script = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in ("common", *names))
    return script, base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


@functools.cache
def _templates() -> "jinja2.Environment":
    import jinja2  # slow to import, and only this format needs it

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters.update(clock=clock, counted=_counted)
    return templates


def clock(time: float) -> str:
    minutes, seconds = divmod(int(time), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
