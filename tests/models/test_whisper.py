import dataclasses
import json
import subprocess
import sys

import jax
import numpy as np
import pytest

import jaxbias
from jaxbias.cli import main
from jaxbias.errors import InputError, ModelError
from tests.audio.files import write_wav
from tests.models import random_whisper
from tests.models.random_whisper import ID, LANGUAGES, SECONDS, TEXT, clips
from tests.paths import ROOT, SHARED


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return random_whisper.save(tmp_path_factory.mktemp("whisper"))


@pytest.fixture(scope="module")
def model(folder):
    return jaxbias.load_model(folder)


@pytest.fixture(scope="module")
def tables(model):
    return jaxbias.compile_vocabulary(["xqz", "kvoj"], model.tokenizer)
