import pytest

from jaxbias import load_model
from tests.paths import TINY_MODEL


@pytest.fixture(scope="session")
def tiny():
    return load_model(TINY_MODEL)
