import json
import logging
import shutil
import socket
import threading

import huggingface_hub
import jax
import numpy as np
import pytest
import safetensors.numpy
import tokenizers
from huggingface_hub import constants

from jaxbias import load_model, load_tokenizer
from jaxbias.errors import InputError, ModelError
from jaxbias.io import hub as client
from jaxbias.io.hub import commit_of, model_file
from tests.models import random_whisper
from tests.models.mock_hub import Hub
from tests.paths import DATA, TINY_MODEL
from tests.tokenizers import containers

NAME = "acme/tiny"
TDT = DATA / "nemo" / "tdt.nemo"


def restart():
    """Forgets what a new process would not know."""
    client._resolve.cache_clear()
    client._listed.cache_clear()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings = {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            **{name: str(tmp_path / name) for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE", "HF_TOKEN_PATH")},
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HF_TOKEN", "nobody")
        huggingface_hub.close_session()
        restart()
        yield server
        restart()
        server.shutdown()


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(TINY_MODEL, tmp_path / "model")


def publish_edition(hub, folder, edition, branch="main"):
    for name in "first", "second":
        (folder / name).write_text(edition)
    return hub.publish(NAME, folder, branch)


def shard(folder, save=safetensors.numpy.save_file, name="model.safetensors"):
    weights = safetensors.numpy.load((folder / "model.safetensors").read_bytes())
    (folder / "model.safetensors").unlink()
    places = {weight: f"{number % 3}-{name}" for number, weight in enumerate(weights)}
    for file in set(places.values()):
        save({weight: value for weight, value in weights.items() if places[weight] == file}, folder / file)
    (folder / f"{name}.index.json").write_text(json.dumps({"weight_map": places}))


def assert_same(model, expected):
    assert model.tokenizer == expected.tokenizer
    for ours, theirs in zip(jax.tree.leaves(model.stages), jax.tree.leaves(expected.stages), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_files_come_from_one_commit_though_the_branch_moves(hub, folder):
    old = publish_edition(hub, folder, "old")
    model_file(NAME, "first")
    publish_edition(hub, folder, "new")
    restart()
    assert commit_of(NAME) == old
    huggingface_hub.hf_hub_download(NAME, "first")  # as another program would, which moves the cache's branch
    assert model_file(NAME, "second").read_text() == "old"
    restart()
    assert [model_file(NAME, name).read_text() for name in ("first", "second")] == ["new", "new"]


def test_a_revision_is_a_branch_or_a_commit(hub, folder):
    old = publish_edition(hub, folder, "old")
    publish_edition(hub, folder, "new")
    proposed = publish_edition(hub, folder, "proposed", "refs/pr/1")
    read = [model_file(NAME + suffix, "first").read_text() for suffix in (f"@{old}", "@refs/pr/1", "")]
    assert read == ["old", "proposed", "new"]
    assert (commit_of(f"{NAME}@refs/pr/1"), commit_of(folder)) == (proposed, None)
    with pytest.raises(ModelError, match="tiny@v9: the hub has no such revision"):
        load_model(f"{NAME}@v9")


@pytest.mark.parametrize("sharded", [False, True])
def test_a_warm_start_asks_nothing(hub, folder, tiny, sharded):
    if sharded:
        shard(folder)
    commit = hub.publish(NAME, folder)
    assert_same(load_model(NAME), tiny)
    restart()
    hub.requests.clear()
    assert_same(load_model(NAME), tiny)
    assert (commit_of(NAME), hub.requests) == (commit, [])


@pytest.mark.parametrize("sharded", [False, True])
def test_a_cache_that_another_program_filled_serves_offline(hub, folder, tiny, monkeypatch, sharded):
    if sharded:
        shard(folder)
    hub.publish(NAME, folder)
    for path in folder.iterdir():
        huggingface_hub.hf_hub_download(NAME, path.name)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert_same(load_model(NAME), tiny)
    with pytest.raises(ModelError, match=r"did not give its other\.json.*connection"):
        model_file(NAME, "other.json")


def test_a_hub_that_never_answers_is_given_up(hub, monkeypatch):
    monkeypatch.setattr(client, "_LOOKUP_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(ModelError, match=r"no answer came in 0\.1 s.*connection"):
            commit_of(NAME)


def test_a_large_download_is_a_notice(hub, folder, monkeypatch, caplog):
    hub.publish(NAME, folder)
    monkeypatch.setattr(client, "_ANNOUNCED_BYTES", 100_000)
    with caplog.at_level(logging.INFO, "jaxbias"):
        for name in "config.json", "model.safetensors", "model.safetensors":
            model_file(NAME, name)
    assert [record.levelname for record in caplog.records if record.name == client.__name__] == ["INFO"]


@pytest.mark.parametrize("load", [load_model, load_tokenizer])
def test_a_gated_or_private_model_says_how_to_log_in(hub, folder, monkeypatch, load):
    hub.publish(NAME, folder)
    hub.tokens[NAME] = "member"
    with pytest.raises(InputError, match=f"is gated; accept its terms at {hub.url}/{NAME}.*hf auth login"):
        load(NAME)
    with pytest.raises(InputError, match=r"check the name, or for a private model.*hf auth login"):
        load("acme/private")
    monkeypatch.setenv("HF_TOKEN", "member")
    assert load_tokenizer(NAME) == load_tokenizer(TINY_MODEL)


def test_a_missing_folder_file_or_shard_is_named(hub, folder):
    with pytest.raises(ModelError, match="cannot be a name on the hub; check the path"):
        load_model(folder / "missing")
    shard(folder)
    (folder / "1-model.safetensors").unlink()
    commit = hub.publish(NAME, folder)
    with pytest.raises(ModelError, match=f"has no 1-model.safetensors at commit {commit[:7]}"):
        load_model(NAME)
    (folder / "model.safetensors.index.json").write_text('{"weight_map": {"a": "../model.safetensors"}}')
    with pytest.raises(ModelError, match="no weight_map that names files beside it"):
        load_model(folder)


@pytest.fixture
def nemo_only(hub, tmp_path):
    (folder := tmp_path / "nemo").mkdir()
    shutil.copy(TDT, folder)
    (folder / "config.json").write_text("{}")
    hub.publish(NAME, folder)
    return folder


def test_a_lone_nemo_file_gives_the_tokenizer(nemo_only):
    assert load_tokenizer(NAME) == load_tokenizer(nemo_only) == load_tokenizer(TDT)
    shutil.copy(TDT, nemo_only / "other.nemo")
    with pytest.raises(ModelError, match=r"several models \(other.nemo, tdt.nemo\)"):
        load_model(nemo_only)


@pytest.mark.torch
def test_a_lone_nemo_file_is_the_model(nemo_only):
    assert_same(load_model(NAME), load_model(TDT))


def test_a_nemo_file_beside_other_weights_is_not_downloaded(hub, folder):
    shutil.copy(TDT, folder)
    hub.publish(NAME, folder)
    assert load_tokenizer(NAME) == load_tokenizer(TINY_MODEL)
    assert not [path for path in hub.requests if path.endswith((".nemo", ".safetensors"))]


@pytest.mark.torch
def test_weights_that_pytorch_saved(folder, tiny):
    import torch

    def save(weights, path):
        torch.save({name: torch.tensor(value) for name, value in weights.items()}, path)

    shard(folder, save, "pytorch_model.bin")
    assert_same(load_model(folder), tiny)


@pytest.mark.parametrize("listed_in", ["added_tokens.json", "tokenizer_config.json"])
def test_vocab_and_merges_stand_for_tokenizer_json(tmp_path, listed_in):
    library = containers.byte_level_library()
    library.model.save(str(tmp_path))
    library.add_special_tokens(["<|en|>", "<|notimestamps|>"])
    library.add_tokens([tokenizers.AddedToken("Grafana")])
    library.save(str(tmp_path / "whole.json"))
    added = library.get_added_tokens_decoder()
    contents = {
        "added_tokens.json": {entry.content: token for token, entry in added.items()},
        "tokenizer_config.json": {"added_tokens_decoder": {t: {"content": e.content} for t, e in added.items()}},
    }
    (tmp_path / listed_in).write_text(json.dumps(contents[listed_in]))
    ours, expected = load_tokenizer(tmp_path), load_tokenizer(tmp_path / "whole.json")
    assert ours == expected
    for text in " the Grafana board", "Zoë's <|en|> 12":
        assert ours.encode(text) == expected.encode(text)


@pytest.mark.parametrize("rules", [None, {"max_length": 16}])
def test_a_whisper_with_no_tokenizer_takes_that_of_the_original(hub, tmp_path, monkeypatch, rules):
    (tuned := tmp_path / "tuned").mkdir()
    hub.publish("acme/original", random_whisper.save(tuned))
    expected = load_model(tuned, language="de")
    for name in "tokenizer.json", "generation_config.json":
        (tuned / name).unlink()
    with pytest.raises(InputError, match=r"has no tokenizer\.json"):
        load_tokenizer(tuned)
    if rules:
        (tuned / "generation_config.json").write_text(json.dumps(rules))
    monkeypatch.setitem(client._ORIGINALS, f"whisper {len(random_whisper.PIECES)}", "acme/original")
    model = load_model(tuned, language="de")
    assert_same(model, expected)
    assert model.decoder.params.prompt == expected.decoder.params.prompt


@pytest.mark.download
def test_whispers_older_files_give_its_tokenizer(tmp_path):
    for name in "vocab.json", "merges.txt", "added_tokens.json":
        shutil.copy(model_file("openai/whisper-tiny", name), tmp_path)
    ours, expected = load_tokenizer(tmp_path), load_tokenizer("openai/whisper-tiny")
    assert ours == expected
    assert ours.encode(" Zoë's 2,000 Grafana 東京") == expected.encode(" Zoë's 2,000 Grafana 東京")
