"""The small models that come with jaxbias."""

from pathlib import Path


def bundled(name: str) -> Path:
    """A folder of checkpoints/: inside the package once it is installed, and beside it in a clone."""
    package = Path(__file__).parents[1]
    installed, cloned = (root / "checkpoints" / name for root in (package, package.parent))
    return installed if installed.is_dir() else cloned
