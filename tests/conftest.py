import importlib.util
import os

import pytest
from hypothesis import HealthCheck, settings

from tests.paths import SHARED

os.environ.setdefault("JAX_ENABLE_COMPILATION_CACHE", "false")  # commands would fill the user's own

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

NEEDS = {
    "shared": (SHARED.is_dir(), "needs the data in ../shared"),
    "torch": (importlib.util.find_spec("transformers") is not None, "needs the `compare` extra (PyTorch)"),
    "download": (os.environ.get("JAXBIAS_TEST_DOWNLOADS") == "1", "needs a large download: JAXBIAS_TEST_DOWNLOADS=1"),
    "slow": (os.environ.get("JAXBIAS_TEST_SLOW") == "1", "takes long: JAXBIAS_TEST_SLOW=1"),
}


def pytest_runtest_setup(item):
    for marker, (present, reason) in NEEDS.items():
        if item.get_closest_marker(marker) and not present:
            pytest.skip(reason)
