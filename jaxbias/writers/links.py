"""Links between pages and recordings."""

import os
import urllib.parse


def link(target: str | os.PathLike[str], page: str | os.PathLike[str]) -> str | None:
    """The relative address of `target` as seen from `page`; None unless both are on disk or in the same bucket."""
    (store, path), (page_store, page_path) = _locate(os.fspath(target)), _locate(os.fspath(page))
    if store != page_store:
        return None
    relative = os.path.relpath(path, os.path.join(page_path, os.pardir))  # noqa: PTH118
    return urllib.parse.quote(os.fsencode(relative.replace(os.sep, "/")))


def _locate(name: str) -> tuple[str, str]:
    """The bucket, or "" for the disk, and the path in it."""
    scheme, remote, rest = name.removeprefix("file://").partition("://")
    bucket, _, key = rest.partition("/")
    return (f"{scheme}://{bucket}", f"/{key}") if remote else ("", scheme)
