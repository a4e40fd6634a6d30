"""A `jit` that keeps its traces between runs. JAX's own cache is keyed by the trace, and so must make it each time."""

import contextlib
import dataclasses
import functools
import hashlib
import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import flax
import jax
import numpy as np

from jaxbias.io import storage
from jaxbias.models import cache
from jaxbias.models.machine import cpu_flags, on_cpu
from jaxbias.tokenizers import Tokenizer

VERSION = 1

_KNOWN_CODE = ("jaxbias", "jax", "flax", "builtins")  # the packages whose versions are part of every key
_PACKAGE = Path(__file__).parents[1]
# Read on import, since an upgrade may replace the files under a process that goes on running the old code.
_SOURCE = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(_PACKAGE.rglob("*.py")))).hexdigest()


def kept_jit(*static_argnames: str) -> Callable[[Callable[..., Any]], Any]:
    """Like `jax.jit`, for a function that is called with positional arguments. Only a CPU's traces are kept."""
    return functools.partial(_KeptJit, static_argnames=static_argnames)


class _KeptJit:
    def __init__(self, function: Callable[..., Any], static_argnames: tuple[str, ...]) -> None:
        replayed = functools.wraps(function)(lambda *args: _replayed(function, args))
        self._plain, self._kept = (jax.jit(each, static_argnames=static_argnames) for each in (function, replayed))

    def __call__(self, *args: Any) -> Any:
        """Inside a caller's own transformation it is traced as usual, since a stored trace cannot be transformed."""
        is_kept = cache.is_on() and on_cpu() and not any(map(_is_traced, jax.tree.leaves(args)))
        return (self._kept if is_kept else self._plain)(*args)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._plain, name)


def _replayed(function: Callable[..., Any], args: tuple) -> Any:
    """`function(*args)` under `jit`, from a stored trace. The first call stores that."""
    leaves, tree = jax.tree.flatten(args)
    folder, key = cache.folder("traces"), _key(function, tree, leaves)
    if not (folder and key):
        return function(*args)
    path, arrays = folder / key, list(filter(_is_traced, leaves))
    try:
        program, results = _opened(path.read_bytes())
    except Exception:  # there is none, or it is damaged
        entry = _trace(function, tree, leaves)
        with contextlib.suppress(OSError):
            storage.write(str(path), [entry])
        program, results = _opened(entry)
    return jax.tree.unflatten(results, program.call(*arrays))


def _trace(function: Callable[..., Any], tree: Any, leaves: list[Any]) -> bytes:
    """The function from arrays to arrays, and the tree of its results."""
    trees = []

    def flat(*arrays: jax.Array) -> list[jax.Array]:
        given = iter(arrays)
        args = jax.tree.unflatten(tree, [next(given) if _is_traced(leaf) else leaf for leaf in leaves])
        results, of_results = jax.tree.flatten(function(*args))
        trees.append(of_results)
        return results

    export = jax.export.export(jax.jit(flat), disabled_checks=[jax.export.DisabledSafetyCheck.platform()])
    return pickle.dumps((export(*filter(_is_traced, leaves)).serialize(), *trees))


def _opened(entry: bytes) -> tuple[jax.export.Exported, Any]:
    """For a program that names the CPU as its platform, JAX would import SciPy's LAPACK, which none here uses."""
    program, results = pickle.loads(entry)
    return dataclasses.replace(jax.export.deserialize(program), platforms=("any",)), results


def _key(*call: Any) -> str | None:
    """A digest of all that a trace depends on. None if that includes code or objects whose changes would not show."""
    code = VERSION, _SOURCE, jax.__version__, jax.lib.__version__, flax.__version__, np.__version__
    settings = jax.config.values | {"jax_compilation_cache_dir": None}  # That folder has the host's name.
    machine = sorted(cpu_flags()), sorted(settings.items())
    with contextlib.suppress(_Unknown):
        return hashlib.sha256(repr((code, machine, _described(call))).encode()).hexdigest()
    return None


class _Unknown(Exception):
    pass


def _described(value: Any) -> Any:
    """`value` as plain data, whose `repr` is the same in every process."""
    match value:
        case None | int() | float() | str() | np.dtype():
            return value
        case jax.core.Tracer():
            return repr(jax.typeof(value))
        case Tokenizer():
            return value.fingerprint
        case tuple() | list():
            return [_described(item) for item in value]
        case Mapping():
            return {key: _described(item) for key, item in value.items()}
        case jax.tree_util.PyTreeDef():
            return _described((value.node_data(), value.children()))
        case object(__module__=str(module), __qualname__=str(name)) if module.partition(".")[0] in _KNOWN_CODE:
            if "<" not in name and not hasattr(value, "__self__"):  # closures and methods hold more than their names
                return f"{module}.{name}"
    raise _Unknown(value)


def _is_traced(leaf: Any) -> bool:
    return isinstance(leaf, jax.core.Tracer)
