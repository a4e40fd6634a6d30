import types

import jax
import pytest

from jaxbias.engine import devices
from jaxbias.models import machine


def pretend(monkeypatch, platform, gigabytes=16, **attributes):
    stats = {"bytes_limit": gigabytes * 1e9}
    device = types.SimpleNamespace(platform=platform, memory_stats=lambda: stats, **attributes)
    monkeypatch.setattr(jax, "local_devices", lambda: [device])


@pytest.mark.parametrize(("capability", "dtype"), [("7.5", "float32"), ("8.0", "bfloat16"), ("12.0", "bfloat16")])
def test_the_dtype_follows_the_gpu(monkeypatch, capability, dtype):
    pretend(monkeypatch, "gpu", compute_capability=capability)
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    assert devices.choose_dtype() == dtype


@pytest.mark.parametrize(
    ("flags", "dtype"), [({"avx2"}, "float32"), ({"avx512_vnni"}, "int8"), ({"avx512_vnni", "avx512_bf16"}, "int8")]
)
def test_the_dtype_follows_the_cpu(monkeypatch, flags, dtype):
    monkeypatch.setattr(machine, "cpu_flags", lambda: flags)
    assert devices.choose_dtype() == dtype


def test_batches_grow_with_memory_and_shrink_with_length(monkeypatch):
    pretend(monkeypatch, "gpu", 12)
    small = devices.choose_resources()
    pretend(monkeypatch, "gpu", 60)
    large = devices.choose_resources()
    assert 1 < small.capacity(30 * 16000) < large.capacity(30 * 16000) < large.capacity(5 * 16000)
    assert devices.choose_resources(batch_size=3).capacity(30 * 16000) == 3
