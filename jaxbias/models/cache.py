"""The folder in which one run leaves what spares the next one work. Anything in it may be deleted at any time."""

import contextlib
import importlib
import logging
import os
import platform
import zlib
from pathlib import Path

import jax

logger = logging.getLogger(__name__)

_root: Path | None = None


def turn_on() -> None:
    """From now on compiled programs, their traces and rounded weights are kept, unless JAX's cache is turned off."""
    global _root
    if _root or not jax.config.values["jax_enable_compilation_cache"]:
        return
    has_own_folder = jax.config.values["jax_compilation_cache_dir"] is not None
    try:
        root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "jaxbias")
        # Compiled programs are code for this machine, and JAX writes them without a lock.
        programs = _private(root / (platform.node() or "host"))
        _drop_torn_entries(programs)
    except (OSError, RuntimeError) as error:
        if not has_own_folder:
            logger.warning("compiled programs are not kept (%s); set XDG_CACHE_HOME to a folder of your own", error)
        return
    _root = root
    if not has_own_folder:
        jax.config.update("jax_compilation_cache_dir", str(programs))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.0)


def is_on() -> bool:
    return _root is not None


def folder(name: str) -> Path | None:
    """The place for one kind of entry, which a user's hosts may share. None if nothing is kept."""
    with contextlib.suppress(OSError):
        return _root and _private(_root / name)
    return None


def _private(folder: Path) -> Path:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if folder.stat().st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user")
    return folder


def _drop_torn_entries(folder: Path) -> None:
    """A kill or a full disk can leave half an entry, which JAX would warn of for ever. Each is checked once."""
    stamp = folder / "checked"
    since = stamp.stat().st_mtime if stamp.exists() else 0.0
    stamp.touch()
    for entry in folder.glob("*-cache"):
        with contextlib.suppress(FileNotFoundError):  # another run has just dropped it
            if entry.stat().st_mtime >= since and not _is_whole(entry.read_bytes()):
                entry.unlink()


def _is_whole(entry: bytes) -> bool:
    """JAX compresses with zstd if it finds a module for that, and otherwise with zlib."""
    codecs = [zlib]
    for name in "compression.zstd", "zstandard":
        with contextlib.suppress(ImportError):
            codecs.append(importlib.import_module(name))
    for codec in codecs:
        with contextlib.suppress(Exception):  # their errors share no base class
            return bool(codec.decompress(entry))
    return False
