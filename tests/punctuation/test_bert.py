import json

import numpy as np
import pytest

from jaxbias import load_punctuator
from jaxbias.errors import ModelError
from jaxbias.models.bert.files import load_classifier, save_classifier
from tests.punctuation.planted import planted_parts, wordpiece


@pytest.fixture
def folder(tmp_path):
    save_classifier(tmp_path, *planted_parts({"yes": "LOWER_COMMA", "go": "LOWER_O"}))
    return tmp_path


def test_a_saved_model_loads(folder):
    assert load_punctuator(folder)("yes go") == "Yes, go."


def test_a_special_token_in_a_text_is_text(folder):
    assert load_punctuator(folder)("yes yes go [SEP] yes go go go") == "Yes, yes, go [SEP] yes, go go go."


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"id2label": {"0": "LOWER_O", "2": "LOWER_COMMA"}}, "has no label 1"),
        ({"id2label": None}, "has no id2label"),
        ({"id2label": {"0": "LOWER_O"}}, r"classifier.bias with shape \(33,\)"),
        ({"model_type": "distilbert"}, "distilbert; use a model where it is bert or xlm-roberta"),
        ({"hidden_act": "relu"}, "hidden_act"),
        ({"num_hidden_layers": 1}, "lacks weight encoder.layer.0"),
    ],
)
def test_a_faulty_configuration_is_named(folder, changes, message):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(ModelError, match=message):
        load_punctuator(folder)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_cut_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:50])
    with pytest.raises(ModelError, match=name):
        load_punctuator(folder)
    (folder / name).unlink()
    with pytest.raises(ModelError, match=f"has no {name}"):
        load_punctuator(folder)


def test_the_tokenizer_of_another_model_is_refused(folder):
    wordpiece(map(str, range(200))).save(str(folder / "tokenizer.json"))
    with pytest.raises(ModelError, match="does not fit the model"):
        load_punctuator(folder)


@pytest.mark.parametrize("name", ["model.onnx", "onnx/model_quantized.onnx"])
def test_onnx_weights_alone_are_refused(folder, name):
    (folder / "onnx").mkdir()
    (folder / "model.safetensors").rename(folder / name)
    with pytest.raises(ModelError, match=r"only ONNX weights.*RUPunct/RUPunct_small"):
        load_punctuator(folder)


def logit_gap(name, longest):
    """The largest difference from transformers, over a padded batch of random tokens."""
    import torch
    import transformers

    ours, theirs = load_classifier(name), transformers.AutoModelForTokenClassification.from_pretrained(name)
    lengths = np.array([longest, 7, 2])
    valid = np.arange(longest) < lengths[:, None]
    tokens = np.random.default_rng(0).integers(4, theirs.config.vocab_size, valid.shape)
    tokens[~valid] = theirs.config.pad_token_id
    with torch.no_grad():
        expected = theirs(torch.tensor(tokens), attention_mask=torch.tensor(valid)).logits.numpy()
    assert expected[valid].std() > 0.5
    gap = np.abs(np.asarray(ours(tokens, lengths)) - expected)[valid].max()
    print(f"largest difference: {gap:.1e}")
    return gap


@pytest.mark.torch
@pytest.mark.parametrize(("family", "longest"), [("Bert", 32), ("XLMRoberta", 30)])
def test_logits_match_transformers_on_a_random_model(tmp_path, family, longest):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
    config = getattr(transformers, f"{family}Config")(vocab_size=99, max_position_embeddings=32, num_labels=6, **sizes)
    model = transformers.AutoModelForTokenClassification.from_config(config)
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    model.save_pretrained(tmp_path)
    assert logit_gap(tmp_path, longest) < 1e-3


@pytest.mark.torch
@pytest.mark.download
def test_logits_match_transformers_on_a_published_model():
    assert logit_gap("dslim/bert-base-NER", 32) < 1e-3
