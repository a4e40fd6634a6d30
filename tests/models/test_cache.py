"""What one run keeps for the next gives the same results, and is not used once it could differ."""

import dataclasses
import shutil
import zlib

import jax
import numpy as np
import pytest
import safetensors.numpy

from jaxbias import load_model
from jaxbias.models import cache, checkpoint, kept_weights, tracing
from jaxbias.search import ctc_decoder
from tests.paths import TINY_MODEL

X = np.float32([1, 2, 3])


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_root", tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def run(root):
    """Calls a function as a new process would. Returns its result, and whether it was traced."""

    def run(x, factor, *more):
        traced = []

        def scale(x, factor, *_):
            traced.append(True)
            return {"scaled": x * factor, "nothing": None}

        scale.__module__, scale.__qualname__ = "jaxbias", "scale"
        result = tracing.kept_jit("factor")(scale)(x, factor, *more)
        assert result["nothing"] is None
        return result["scaled"].tolist(), bool(traced)

    return run


def test_a_trace_serves_until_an_argument_or_the_code_changes(run, monkeypatch):
    assert run(X, 2) == ([2, 4, 6], True)
    assert run(X + 1, 2) == ([4, 6, 8], False)
    assert run(X, 3) == ([3, 6, 9], True)
    assert run(X[:2], 2) == ([2, 4], True)
    assert [run(X, 2, ctc_decoder(blank_id=blank))[1] for blank in (0, 1, 0)] == [True, True, False]
    monkeypatch.setattr(tracing, "_SOURCE", "another release")
    assert run(X, 2) == ([2, 4, 6], True)


def test_hosts_that_share_a_home_share_their_traces(run, monkeypatch):
    traced = []
    for host in "one", "other":
        values = jax.config.values | {"jax_compilation_cache_dir": host}
        monkeypatch.setattr(type(jax.config), "values", values)
        traced.append(run(X, 2)[1])
    assert traced == [True, False]


@pytest.mark.parametrize("own_folder", [None, "/programs"])
def test_an_unusable_home_is_a_warning_unless_jax_has_a_folder_of_its_own(own_folder, monkeypatch, caplog):
    values = {"jax_enable_compilation_cache": True, "jax_compilation_cache_dir": own_folder}
    monkeypatch.setattr(type(jax.config), "values", values)
    monkeypatch.setattr(cache, "_root", None)
    monkeypatch.setenv("XDG_CACHE_HOME", __file__)
    cache.turn_on()
    assert (cache.is_on(), "not kept" in caplog.text) == (False, not own_folder)


def test_a_trace_with_a_user_s_code_is_not_kept(run, root):
    decoder = ctc_decoder(head=lambda _, states: states, blank_id=0)
    assert run(X, 2, decoder) == run(X, 2, dataclasses.replace(decoder, project=shutil.copy)) == ([2, 4, 6], True)
    assert not list(root.glob("traces/*"))


def test_a_damaged_trace_is_made_again(run, root):
    run(X, 2)
    [file] = root.glob("traces/*")
    file.write_bytes(file.read_bytes()[:-30])
    assert [run(X, 2), run(X, 2)] == [([2, 4, 6], True), ([2, 4, 6], False)]


def test_a_caller_can_still_map_over_it(root):
    square_root = tracing.kept_jit()(jax.numpy.sqrt)
    assert square_root(X**2).tolist() == jax.vmap(square_root)(X[:, None] ** 2).ravel().tolist() == [1, 2, 3]
    assert len(list(root.glob("traces/*"))) == 1


def weights_of(folder):
    model = load_model(folder, dtype="int8")
    return [(leaf.dtype, leaf.shape, np.asarray(leaf).tobytes()) for leaf in jax.tree.leaves(model.stages)]


def test_rounded_weights_are_kept_until_the_model_changes_or_their_file_is_cut(root, tmp_path, monkeypatch):
    folder = shutil.copytree(TINY_MODEL, tmp_path / "model")
    first = weights_of(folder)
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "quantise", lambda *_: pytest.fail("rounded again"))
        assert weights_of(folder) == first
    [file] = root.glob("int8-weights/*.weights")
    file.write_bytes((whole := file.read_bytes())[:-100])
    assert weights_of(folder) == first and file.read_bytes() == whole

    stored = safetensors.numpy.load_file(folder / "model.safetensors")
    stored["encoder.layers.0.self_attn.q_proj.weight"] *= -1
    safetensors.numpy.save_file(stored, folder / "model.safetensors")
    assert sum(new != old for new, old in zip(weights_of(folder), first, strict=True)) == 2  # its values and sums


def test_old_weights_and_those_that_a_kill_left_unfinished_are_deleted(root):
    (cache.folder("int8-weights") / ".killed.unfinished").touch()
    for recipe in range(6):
        kept_weights.kept_weights([], recipe, lambda: [[X]])
    assert sorted(file.suffix for file in root.glob("int8-weights/*.*")) == [".weights"] * 4


def test_a_torn_entry_of_the_compilation_cache_is_dropped(tmp_path):
    whole = zlib.compress(bytes(range(256)) * 100)
    for name, content in ("whole", whole), ("torn", whole[:-20]), ("empty", b""):
        (tmp_path / f"{name}-cache").write_bytes(content)
    cache._drop_torn_entries(tmp_path)
    assert [entry.name for entry in tmp_path.glob("*-cache")] == ["whole-cache"]
