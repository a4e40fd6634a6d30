"""This host's number, and how many there are. Hosts learn nothing else of each other."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from jaxbias.errors import InputError

_CHIP_BOUNDS = {1: "1,1,1", 4: "2,2,1", 8: "2,4,1"}  # by the TPU chips in a host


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
    found = Host(jax.process_index(), jax.process_count())
    jax.distributed.shutdown()
    return found, {name: jax.config.values[name] for name in ("jax_cuda_visible_devices", "jax_rocm_visible_devices")}


def stand_alone() -> None:
    """Makes this host's TPU chips, if it has any, a slice of their own. Else they would wait for all the others."""
    chips = [*Path("/dev").glob("accel[0-9]*")] or [*Path("/dev/vfio").glob("[0-9]*")]
    if bounds := _CHIP_BOUNDS.get(len(chips)):
        os.environ.setdefault("TPU_PROCESS_BOUNDS", "1,1,1")
        os.environ.setdefault("TPU_CHIPS_PER_PROCESS_BOUNDS", bounds)
