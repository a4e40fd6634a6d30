"""How long the default device has nothing to run, by JAX's profiler."""

import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import jax

_WATCH = "watching for idleness"


def idle_share(seconds: float) -> float:
    """The share of the next `seconds` in which the device runs nothing for any other thread."""
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder, profiler_options=options), jax.profiler.TraceAnnotation(_WATCH):
            time.sleep(seconds)
        [file] = Path(folder).rglob("*.xplane.pb")
        profile = jax.profiler.ProfileData.from_file(str(file))
    events = {plane.name: [event for line in plane.lines for event in line.events] for plane in profile.planes}
    [watch] = [event for event in events["/host:CPU"] if event.name == _WATCH]
    if (platform := jax.default_backend()) == "cpu":
        work = [event for event in events["/host:CPU"] if any(name == "hlo_op" for name, _ in event.stats)]
    else:
        work = events[f"/device:{platform.upper()}:0"]
    spans = ((event.start_ns, event.end_ns) for event in work)
    return 1 - covered(spans, watch.start_ns, watch.end_ns) / watch.duration_ns


def covered(spans: Iterable[tuple[float, float]], start: float, end: float) -> float:
    """How much of the time from `start` to `end` lies in any of `spans`, which may overlap."""
    total, reached = 0.0, start
    for first, last in sorted(spans):
        total += max(min(last, end) - max(first, reached), 0)
        reached = max(reached, last)
    return total
