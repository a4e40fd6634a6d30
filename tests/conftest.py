import gc
import importlib.util
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

import jaxbias
from tests.jobs.jobs import PHRASES, record
from tests.paths import SHARED, TINY_MODEL

os.environ.setdefault("JAX_ENABLE_COMPILATION_CACHE", "false")  # commands would fill the user's own
gc.set_threshold(100_000)  # At its default, the cycle collector takes a tenth of the time.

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


@pytest.fixture(scope="session")
def tiny():
    return jaxbias.load_model(TINY_MODEL)


@pytest.fixture
def calls(tmp_path):
    """A folder with 0.wav to 3.wav, which say PHRASES."""
    for number, phrase in enumerate(PHRASES):
        record(tmp_path / "calls" / f"{number}.wav", phrase)
    return tmp_path / "calls"


@pytest.fixture
def terms(tmp_path):
    (tmp_path / "terms.txt").write_text("kazoo\n")
    return tmp_path / "terms.txt"


@pytest.fixture
def searches(monkeypatch):
    """The requests of every batch that is decoded."""
    from jaxbias.engine import engine

    made, run_batch = [], engine.run_batch

    def watched(batch, requests, *args):
        made.append(requests)
        return run_batch(batch, requests, *args)

    monkeypatch.setattr(engine, "run_batch", watched)
    return made


@pytest.fixture
def ctrl_c():
    """A shell starts a background job with Ctrl-C ignored, and the commands started here would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """Where commands that run as processes keep compiled programs."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def s3():
    """A client of moto's S3 server on loopback, to which s3:// leads in this process and its children."""
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", "127.0.0.1")
        for name in "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE":
            patch.setenv(name, os.devnull)
        for name in "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY":
            patch.setenv(name, "testing")
        client = boto3.client("s3", region_name="us-east-1")
        client.create_bucket(Bucket="bucket")
        yield client
    server.stop()
