import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file

from jaxbias import load_punctuator
from jaxbias.models.bert.files import load_classifier
from jaxbias.punctuation.labels import read_labels
from tests.paths import DATA
from tools import train_punctuation as tool

TEXT = "Well, we met the CEO in Paris. Did we win? "
SIZE = "--layers 1 --width 16 --heads 2 --window 16 --batch-size 8 --learning-rate 0.02"
STOPPED_RUN = DATA / "punctuation-training-v1"  # these options on TEXT, stopped after its first checkpoint


def train(tmp_path, output, *options, text=TEXT * 20):
    (tmp_path / "text.txt").write_text(text)
    steps = ["--steps", "200", "--save-every", "100"]
    return tool.main([str(tmp_path / "text.txt"), "-o", str(output), *SIZE.split(), *steps, *options])


def test_a_stored_checkpoint_is_resumed_to_a_working_model(tmp_path, capsys):
    output = shutil.copytree(STOPPED_RUN, tmp_path / "model")
    assert train(tmp_path, output) == 0
    assert capsys.readouterr().out.startswith("resuming from step 100\nstep 200: ")
    assert load_punctuator(output)("well we met the ceo in paris did we win") == TEXT.strip()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The folder of a whole run, and a copy of it as it stood at the first checkpoint."""
    folder, save = tmp_path_factory.mktemp("run"), tool.save_checkpoint

    def save_and_copy(path, step, *rest):
        save(path, step, *rest)
        shutil.copytree(path.parent, folder / f"at-{step}")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tool, "save_checkpoint", save_and_copy)
        assert train(folder, folder / "whole") == 0
    return folder / "whole", folder / "at-100"


@pytest.mark.slow
def test_a_resumed_run_ends_with_the_same_weights(trained, tmp_path):
    whole, stopped = trained
    assert train(tmp_path, stopped) == 0
    np.testing.assert_equal(load_file(stopped / "model.safetensors"), load_file(whole / "model.safetensors"))


@pytest.mark.slow
def test_an_encoder_is_fine_tuned_and_scored_on_held_out_text(trained, tmp_path, capsys):
    other = "Well we met, the ceo. In Paris did we win. "
    (tmp_path / "held.txt").write_text(other * 3)
    options = ["--base", str(trained[0]), "--mask", "0", "--held-out", str(tmp_path / "held.txt")]
    assert train(tmp_path, tmp_path / "tuned", *options, text=other * 20) == 0
    assert "full stops 1.000, commas 1.000" in capsys.readouterr().out.splitlines()[-1]


@pytest.mark.slow
@pytest.mark.torch
def test_transformers_loads_the_folder(trained):
    import transformers

    inputs = transformers.AutoTokenizer.from_pretrained(trained[0])(["we met the ceo"], return_tensors="pt")
    theirs = transformers.AutoModelForTokenClassification.from_pretrained(trained[0])(**inputs).logits
    ours = load_classifier(trained[0])(inputs["input_ids"].numpy(), np.array([6]))
    np.testing.assert_allclose(ours, theirs.detach(), atol=1e-3)


def test_another_run_or_a_finished_model_is_never_overwritten(tmp_path, capsys):
    output = shutil.copytree(STOPPED_RUN, tmp_path / "model")
    assert train(tmp_path, output, "--seed", "1") == 2
    assert "is from other text or options" in capsys.readouterr().err
    (output / tool.CHECKPOINT).write_bytes(b"cut")
    assert train(tmp_path, output) == 2
    assert "cannot read" in capsys.readouterr().err
    (output / tool.CHECKPOINT).rename(output / "model.safetensors")
    assert train(tmp_path, output) == 2
    assert "holds a model" in capsys.readouterr().err


@pytest.mark.parametrize("text", ["", "Too short.", "no marks " * 50])
def test_unusable_text_is_refused(tmp_path, capsys, text):
    assert train(tmp_path, tmp_path / "model", text=text) == 2
    assert "needs punctuated text" in capsys.readouterr().err


def test_held_out_text_is_not_trained_on(tmp_path, capsys):
    assert train(tmp_path, tmp_path / "model", "--held-out", str(tmp_path / "text.txt")) == 2
    assert "found 0 words" in capsys.readouterr().err


def test_spoken_english():
    spoken = tool.spoken_english("On the 3rd, year-end 2019 sales rose 1.5%, to $1,200.").split()
    assert " ".join(spoken) == (
        "On the third, year end twenty nineteen sales rose one point five percent, to one thousand two hundred."
    )


def test_a_first_word_takes_the_case_that_it_has_elsewhere():
    labelled = tool.with_own_case(read_labels("We saw Rome. Rome saw that we came. Odd."))
    assert " ".join(label.apply(word) for word, label in labelled) == "we saw Rome. Rome saw that we came. Odd."
