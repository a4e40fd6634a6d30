"""A model's stored configuration, tokenizer and weights, and the strict loading of those weights."""

import dataclasses
import functools
import json
import re
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, get_args, get_origin

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxbias.errors import ModelError
from jaxbias.io.hub import WEIGHTS, model_file
from jaxbias.models.int8 import Int8Matrix, quantise
from jaxbias.models.kept_weights import Weights, kept_weights
from jaxbias.models.machine import float_dtype
from jaxbias.models.tensors import Tensors, on_own_pages, open_weights
from jaxbias.tokenizers import Tokenizer, load_tokenizer

Config = TypeVar("Config")

_TRAINING_ONLY = "num_batches_tracked"
_ENCODER = ("encoder.", "model.encoder.")
_READERS = 2  # threads


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """What a model family loads from. The names in `config` and `tensors` are those of transformers.

    Attributes:
        name: the folder, file or hub name, for messages and for finding further files.
        config: the contents of config.json.
        tokenizer: given the blank's id, or None, reads the tokenizer.
        tensors: lists the weights. Nothing large is downloaded before it is called.
        files: those that hold the weights, if they are known. Weights that are rounded to int8 are then kept.
        encoder: whether the encoder's weights are read. States that were saved need only the decoder.
    """

    name: str
    config: Mapping[str, Any]
    tokenizer: Callable[[int | None], Tokenizer]
    tensors: Callable[[], Tensors]
    files: Callable[[], list[Path]] | None = None
    encoder: bool = True

    @classmethod
    def open(cls, name: str) -> Self:
        """The checkpoint in a folder or on the hub."""
        return cls(
            name,
            read_json(name, "config.json"),
            lambda blank_id: load_tokenizer(name, blank_id=blank_id),
            lambda: _stored_tensors(name),
            lambda: _weight_files(name),
        )

    def settings(self, kind: type[Config], section: str | None = None) -> Config:
        """The dataclass `kind`, with the values that the configuration, or one section of it, has for its fields.

        A field of type `Literal[...]` names the values that are implemented, and any other is refused.
        """
        stored = self.config.get(section, {}) if section else self.config
        fields = dataclasses.fields(kind)  # type: ignore[arg-type]
        for field in fields:
            if field.name not in stored and field.default is dataclasses.MISSING:
                raise ModelError(f"the configuration of {self.name} has no {field.name}; add it to config.json")
            allowed = get_args(field.type) if get_origin(field.type) is Literal else None
            if allowed and (value := stored.get(field.name, field.default)) not in allowed:
                raise ModelError(
                    f"{self.name} sets {field.name} to {value!r}; use a model that has {allowed[0]!r} there"
                )
        return kind(**{field.name: stored[field.name] for field in fields if field.name in stored})

    def load(
        self, networks: Mapping[str, nnx.Module], dtype: np.dtype, *, unused: Collection[str] = (), in_int8: str = ""
    ) -> None:
        """Fills `networks`, given under the prefixes of their stored names. Matrices become `dtype`, vectors float32.

        Every weight must be stored, with its shape, and every stored tensor must be a weight or named in `unused`.
        int8 is only for the matrices whose names match the pattern `in_int8`; the others get the device's own dtype.
        """
        weights = named_weights(networks)
        shapes = {name: weight.shape for name, weight in weights.items()}
        floats, in_int8 = (jnp.dtype(float_dtype()), in_int8) if dtype == np.int8 else (dtype, "")
        wanted = [name for name in weights if self.encoder or not name.startswith(_ENCODER)]
        read = functools.partial(self._read, wanted, shapes, unused, floats, in_int8)
        values = kept_weights(self.files(), read.args, read) if in_int8 and self.encoder and self.files else read()
        for name, (first, *rest) in zip(wanted, jax.device_put(values), strict=True):
            weights[name].set_value(Int8Matrix(first, *rest, dtype=floats) if rest else first)  # type: ignore[misc]

    def _read(
        self, wanted: list[str], shapes: Mapping[str, tuple], unused: Collection[str], floats: np.dtype, in_int8: str
    ) -> Weights:
        """The array of each weight that is `wanted`, or those of its `Int8Matrix`."""
        tensors = self.tensors()
        stored = {name for name in tensors if name not in unused and not name.endswith(_TRAINING_ONLY)}
        for fault, names in ("lacks", shapes.keys() - stored), ("has the unknown", stored - shapes.keys()):
            if names:
                more = f" and {len(names) - 1} more" if len(names) > 1 else ""
                raise self._misfit(f"{fault} weight {min(names)}{more}")

        def read(name: str) -> list[np.ndarray]:
            tensor, shape = tensors[name](), shapes[name]
            if tensor.shape != shape:
                raise self._misfit(f"stores {name} with shape {tensor.shape}, not {shape}")
            if re.fullmatch(in_int8, name):
                return jax.device_get(jax.tree.leaves(quantise(tensor, floats)))
            return [on_own_pages(tensor, floats) if tensor.ndim > 1 else tensor.astype(np.float32)]

        with ThreadPoolExecutor(_READERS) as pool:
            return list(pool.map(read, wanted))

    def _misfit(self, fault: str) -> ModelError:
        return ModelError(f"{self.name} {fault}; its configuration and weights must come from the same model")


def read_json(name: str, filename: str) -> dict[str, Any]:
    """The object in one file of a model."""
    path = model_file(name, filename)
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise ModelError(f"{path} is not a JSON object ({error}); restore it from the model's source") from error


def _stored_tensors(name: str) -> Tensors:
    """The weights in one file, or in all the shards that an index names."""
    path, places = _index(name)
    if path.suffix != ".json":
        return open_weights(path)
    shards = {shard: open_weights(model_file(name, shard)) for shard in sorted(set(places.values()))}
    return {weight: shards[shard][weight] for weight, shard in places.items() if weight in shards[shard]}


def _weight_files(name: str) -> list[Path]:
    path, places = _index(name)
    return [path, *(model_file(name, shard) for shard in sorted(set(places.values())))]


def _index(name: str) -> tuple[Path, dict[str, str]]:
    """The first file of the weights. If that is an index, also the shard of each weight."""
    path = model_file(name, *WEIGHTS)
    places = read_json(name, path.name).get("weight_map") if path.suffix == ".json" else {}
    if not isinstance(places, dict) or any(Path(str(shard)).name != shard for shard in places.values()):
        raise ModelError(f"{path} has no weight_map that names files beside it; restore it from the model's source")
    return path, places


def named_weights(networks: Mapping[str, nnx.Module]) -> dict[str, nnx.Param]:
    """Each weight under its stored name, which is its network's prefix and its path: "encoder.layers.0.conv..."."""
    return {
        prefix + ".".join(map(str, path)): node
        for prefix, network in networks.items()
        for path, node in nnx.iter_graph(network)
        if isinstance(node, nnx.Param)
    }
