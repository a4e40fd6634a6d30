"""What the models need to know of the machine that they run on."""

import ctypes
import functools
import os
import platform
import re
from pathlib import Path

import jax

_MALLOC_OPTIONS = {-1: 256 << 20, -2: 64 << 20, -3: 32 << 20}  # M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cpu_has(instructions: str) -> bool:
    """Whether the device is a CPU, and Linux lists these among its instructions."""
    return on_cpu() and instructions in cpu_flags()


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


def reuse_freed_memory() -> None:
    """Has glibc keep what a program frees. It would hand it back, and each layer would wait for fresh pages."""
    is_tuned = any(name.startswith("MALLOC_") and name.endswith("_") for name in os.environ)  # by the user
    if on_cpu() and platform.libc_ver()[0] == "glibc" and not is_tuned:
        for option, size in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, size)


@functools.cache
def cpu_flags() -> frozenset[str]:
    facts = Path("/proc/cpuinfo")
    listed = re.search(r"^flags\s*:(.*)", facts.read_text() if facts.exists() else "", re.MULTILINE)
    return frozenset(listed[1].split() if listed else ())
