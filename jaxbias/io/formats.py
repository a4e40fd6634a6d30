"""The formats of a recording's own files. They stand apart from the writers, which are too slow to load for --help."""

# Each name is also the files' suffix. A browser shows a file from a bucket only if it was stored with its media type.
FORMATS = {
    "txt": "text/plain",
    "json": "application/json",
    "srt": "text/plain",
    "vtt": "text/vtt",
    "html": "text/html",
    "docx": None,
    "md": "text/markdown",
    "rttm": "text/plain",
}
