"""What jaxbias raises for bad input, grouped by cause. Each message names the culprit and the remedy."""


class InputError(ValueError):
    """Something the user supplied cannot be used. Commands print these without a traceback."""


class VocabularyError(InputError):
    """A term or a list of terms."""


class TokenizerError(InputError):
    """A tokenizer file, or text that a tokenizer cannot encode."""


class TablesError(InputError):
    """A file of compiled tables, or tables made for another tokenizer."""


class ModelError(InputError):
    """A model that cannot be found, or whose files do not fit together."""


class AudioError(InputError):
    """A recording that cannot be read or used."""


class ManifestError(InputError):
    """A manifest, or one of its rows."""


class JobError(InputError):
    """An output that belongs to another job, or whose stored state cannot be read."""


class ScoresError(InputError):
    """Encoder states or logits that are not finite. `rows` are their places in the batch."""

    def __init__(self, message: str, rows: tuple[int, ...] = ()) -> None:
        super().__init__(message)
        self.rows = rows
