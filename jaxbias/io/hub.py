"""Finds a model's files, in a folder or on the Hugging Face hub."""

import logging
import os
from pathlib import Path

from jaxbias.errors import ModelError

DEFAULT_MODEL = "nvidia/parakeet-tdt-0.6b-v3"
_ANNOUNCED_BYTES = 100e6

logger = logging.getLogger(__name__)


def model_file(model: str | os.PathLike[str], filename: str) -> Path:
    """The local path of one file of `model`, a folder or a hub name. A large download is announced first."""
    if Path(model).is_dir():
        path = Path(model, filename)
        if not path.is_file():
            raise ModelError(f"the model folder {model} has no {filename}; name the folder that holds it")
        return path

    import huggingface_hub as hub  # slow to import, and a folder does not need it

    name = os.fspath(model)
    try:
        if isinstance(cached := hub.try_to_load_from_cache(name, filename), str):
            return Path(cached)
        size = hub.get_hf_file_metadata(hub.hf_hub_url(name, filename)).size or 0
        if size >= _ANNOUNCED_BYTES:
            logger.warning("downloading %s (%.1f GB); it is kept for later runs", name, size / 1e9)
        return Path(hub.hf_hub_download(name, filename))
    except Exception as error:  # the hub's errors, and those of its HTTP client, share no base class
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"{name} is not a folder, and the hub did not give its {filename} ({reason}); "
            "check the name and the connection"
        ) from error
