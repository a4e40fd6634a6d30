"""This host's number, and how many there are. Hosts learn nothing else of each other."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from jaxbias.errors import InputError

_CHIP_BOUNDS = {1: "1,1,1", 2: "1,2,1", 4: "2,2,1", 8: "2,4,1"}  # by the TPU chips that a process uses
_TPU7X = ["0x1ae0", "0x0076"]  # its PCI vendor and device


class Host(NamedTuple):
    number: int = 0
    total: int = 1


def meet(coordinator: str | None = None, host: Host | None = None) -> Host:
    """Asks jax.distributed, which finds the cluster by itself unless both arguments are given.

    A process that joins it would be aborted when another host dies or finishes early, so a worker does the asking.
    """
    import jax

    from jaxbias.engine.workers import Worker, WorkerLost

    with contextlib.closing(Worker()) as worker:
        try:
            found, devices = worker.call(_ask_cluster, coordinator, host)
        except (ValueError, RuntimeError, WorkerLost) as error:
            raise InputError(f"--distributed found no cluster ({error}); give each host --shard I/N instead") from error
    for setting, value in devices.items():
        jax.config.update(setting, value)
    return found


def _ask_cluster(coordinator: str | None, host: Host | None) -> tuple[Host, dict[str, str]]:
    """This host, and the settings by which a scheduler gives each process of a machine its own GPU."""
    import jax

    jax.config.update("jax_cpu_collectives_implementation", None)
    jax.distributed.initialize(
        coordinator,
        num_processes=host and host.total,
        process_id=host and host.number,
        cluster_detection_method="deactivate" if coordinator and host else None,
    )
    found = host or Host(jax.process_index(), jax.process_count())  # a TPU numbers its hosts in its own way
    jax.distributed.shutdown()
    return found, {name: jax.config.values[name] for name in ("jax_cuda_visible_devices", "jax_rocm_visible_devices")}


def stand_alone(root: Path = Path("/")) -> None:
    """Makes this host's TPU chips, if it has any, a slice of their own. Else they would wait for all the others."""
    if (bounds := _CHIP_BOUNDS.get(_count_chips(root))) and "TPU_PROCESS_BOUNDS" not in os.environ:
        bounds = os.environ.setdefault("TPU_CHIPS_PER_PROCESS_BOUNDS", bounds)
        os.environ.update(TPU_PROCESS_BOUNDS="1,1,1", CLOUD_TPU_TASK_ID="0")
        os.environ.update(TPU_HOST_BOUNDS="1,1,1", TPU_CHIPS_PER_HOST_BOUNDS=bounds)  # the older names of the same


def _count_chips(root: Path) -> int:
    """Each chip has a device file, but a TPU7x has two."""
    if visible := os.environ.get("TPU_VISIBLE_CHIPS"):
        return len(visible.split(","))
    if not (files := [*root.glob("dev/accel[0-9]*")] or [*root.glob("dev/vfio/[0-9]*")]):
        return 0
    devices = root.glob("sys/bus/pci/devices/*")
    is_7x = any([(each / part).read_text().strip() for part in ("vendor", "device")] == _TPU7X for each in devices)
    return len(files) // 2 if is_7x else len(files)
