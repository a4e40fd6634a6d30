"""Reads and writes BERT and XLM-RoBERTa as transformers stores them: config.json, tokenizer.json and safetensors."""

import dataclasses
import json
import os
from pathlib import Path

import numpy as np
import safetensors.numpy
import tokenizers
from flax import nnx

from jaxbias.errors import ModelError
from jaxbias.io.hub import WEIGHTS, has_file, list_files, model_file
from jaxbias.models.bert.network import Bert, BertConfig, TokenClassifier
from jaxbias.models.checkpoint import Checkpoint, named_weights

# By model type: the prefix of the encoder's weights, and the class in transformers.
_FAMILIES = {
    "bert": ("bert.", "BertForTokenClassification"),
    "xlm-roberta": ("roberta.", "XLMRobertaForTokenClassification"),
}
_SUPPORTED = {"model_type": tuple(_FAMILIES), "hidden_act": ("gelu",), "position_embedding_type": ("absolute",)}
_UNUSED = ("pooler.", "embeddings.position_ids", "cls.", "lm_head.")  # parts that served in pre-training


def load_classifier(name: str | os.PathLike[str]) -> TokenClassifier:
    """The token classifier in a folder or on the hub."""
    checkpoint = _open(name)
    names = checkpoint.config.get("id2label")
    if not names or not isinstance(names, dict):
        raise ModelError(f"the config.json of {name} has no id2label; name a model that labels tokens")
    if gaps := [index for index in range(len(names)) if str(index) not in names]:
        raise ModelError(f"id2label in the config.json of {name} has no label {gaps[0]}; number the labels from 0 on")
    labels = tuple(str(names[str(index)]) for index in range(len(names)))
    model = TokenClassifier(Bert(checkpoint.settings(BertConfig)), labels)
    _fill(checkpoint, model.bert, {"classifier.": model.classifier})
    return model


def load_encoder(name: str | os.PathLike[str]) -> Bert:
    """The encoder of a model in a folder or on the hub, without its heads."""
    checkpoint = _open(name)
    bert = Bert(checkpoint.settings(BertConfig))
    _fill(checkpoint, bert, {})
    return bert


def load_text_tokenizer(name: str | os.PathLike[str], config: BertConfig) -> tokenizers.Tokenizer:
    """The model's tokenizer, set never to cut or pad a text, and to read "[SEP]" in a text as text."""
    path = model_file(name, "tokenizer.json")
    try:
        tokenizer = tokenizers.Tokenizer.from_file(str(path))
    except Exception as error:  # the library raises nothing narrower
        raise ModelError(f"cannot read {path} ({error}); restore it from the model's source") from error
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True
    if tokenizer.get_vocab_size() > config.vocab_size or len(tokenizer.encode("").ids) != 2:
        raise ModelError(
            f"{path} does not fit the model, which needs at most {config.vocab_size} tokens, among them one to open "
            "a text and one to close it; restore it from the model's source"
        )
    return tokenizer


def save_classifier(folder: Path, model: TokenClassifier, tokenizer: tokenizers.Tokenizer) -> None:
    """Writes a folder that transformers loads too. Weights are stored as float16, and computed with as float32."""
    config = model.bert.config
    prefix, architecture = _FAMILIES[config.model_type]
    weights = named_weights({prefix: model.bert, "classifier.": model.classifier})
    tensors = {name: np.asarray(weight[...], np.float16) for name, weight in weights.items()}
    settings = {
        "config.json": {
            "architectures": [architecture],
            **dataclasses.asdict(config),
            "dtype": "float32",
            "id2label": dict(enumerate(model.labels)),
            "label2id": {label: index for index, label in enumerate(model.labels)},
        },
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",  # takes tokenizer.json as it stands
            "model_max_length": config.max_tokens,
            "pad_token": tokenizer.id_to_token(config.pad_token_id),
        },
    }
    folder.mkdir(parents=True, exist_ok=True)
    for filename, contents in settings.items():
        (folder / filename).write_text(json.dumps(contents, indent=2) + "\n", encoding="utf-8")
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "model.safetensors").write_bytes(safetensors.numpy.save(tensors, {"format": "pt"}))


def _open(name: str | os.PathLike[str]) -> Checkpoint:
    if not any(has_file(name, file) for file in WEIGHTS) and any(file.endswith(".onnx") for file in list_files(name)):
        raise ModelError(
            f"{name} has only ONNX weights, which jaxbias does not run; name the model that it was exported from "
            "(such as RUPunct/RUPunct_small), or a folder with config.json, tokenizer.json and model.safetensors"
        )
    checkpoint = Checkpoint.open(os.fspath(name))
    for key, allowed in _SUPPORTED.items():
        if (value := checkpoint.config.get(key, allowed[0])) not in allowed:
            raise ModelError(f"the {key} of {name} is {value}; use a model where it is {' or '.join(allowed)}")
    return checkpoint


def _fill(checkpoint: Checkpoint, bert: Bert, heads: dict[str, nnx.Module]) -> None:
    """Loads the weights. An encoder that was saved alone has no prefix, and the oldest files say gamma and beta."""
    prefix, _ = _FAMILIES[bert.config.model_type]
    tensors = {
        name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for name, tensor in checkpoint.tensors().items()
    }
    unused = [name for name in tensors if name.startswith(_UNUSED if heads else (*_UNUSED, "classifier."))]
    renamed = dataclasses.replace(checkpoint, tensors=lambda: tensors)
    renamed.load({"": bert, **heads}, np.dtype(np.float32), unused=unused)
