"""Which of how many hosts this one is. That is all that hosts ever learn of each other."""

import os
from typing import NamedTuple

from jaxbias.errors import InputError

_CHIP_BOUNDS = {1: "1,1,1", 4: "2,2,1", 8: "2,4,1"}  # by the TPU chips in a host


class Host(NamedTuple):
    number: int = 0
    total: int = 1


def meet(coordinator: str | None = None, host: Host | None = None) -> Host:
    """Asks jax.distributed, which finds the cluster by itself unless both arguments are given.

    Its service ends before the work begins: it would abort every host when one dies, or finishes minutes early.
    """
    import jax
    from jax._src.distributed import global_state  # jax.process_index() would first join the hosts' devices

    jax.config.update("jax_enable_preemption_service", False)  # it would swallow SIGTERM
    try:
        jax.distributed.initialize(
            coordinator,
            num_processes=host and host.total,
            process_id=host and host.number,
            cluster_detection_method="deactivate" if coordinator and host else None,
        )
    except (ValueError, RuntimeError) as error:
        raise InputError(f"--distributed found no cluster ({error}); give each host --shard I/N instead") from error
    found = Host(global_state.process_id, global_state.num_processes)
    jax.distributed.shutdown()
    global_state.process_id, global_state.num_processes = Host()  # or only host 0 would keep what it compiles
    return found


def stand_alone() -> None:
    """Makes this host's TPU chips, if it has any, a slice of their own. Else they would wait for all the others."""
    from jax._src.hardware_utils import num_available_tpu_chips_and_device_id

    if bounds := _CHIP_BOUNDS.get(num_available_tpu_chips_and_device_id()[0]):
        os.environ.setdefault("TPU_PROCESS_BOUNDS", "1,1,1")
        os.environ.setdefault("TPU_CHIPS_PER_PROCESS_BOUNDS", bounds)
