"""What the models need to know of the machine that they run on."""

import functools
import os
from pathlib import Path

import jax


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cpu_has(instructions: str) -> bool:
    """Whether the device is a CPU, and Linux lists these among its instructions."""
    return on_cpu() and instructions in _cpu_flags()


def choose_dtype() -> str:
    """The fastest precision of the device."""
    return "int8" if cpu_has("avx512_vnni") else float_dtype()


def float_dtype() -> str:
    """bfloat16 where the device computes in it; elsewhere it would be converted, and slower than float32."""
    device = jax.local_devices()[0]
    if device.platform == "cpu":
        native = cpu_has("avx512_bf16")
    else:
        generation = str(getattr(device, "compute_capability", "")).partition(".")[0]
        native = not generation.isdigit() or int(generation) >= 8  # NVIDIA's have it from Ampere on
    return "bfloat16" if native else "float32"


@functools.cache
def _cpu_flags() -> frozenset[str]:
    facts = Path("/proc/cpuinfo")
    return frozenset(facts.read_text().split() if facts.exists() else ())
