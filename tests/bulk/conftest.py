import pytest

import jaxbias
from tests.paths import TINY_MODEL


@pytest.fixture(scope="session")
def tiny():
    return jaxbias.load_model(TINY_MODEL)
