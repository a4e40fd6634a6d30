"""Makes the audio files that tests read."""

import av
import numpy as np

from jaxbias.audio import SAMPLE_RATE


def sweep(seconds, rate=SAMPLE_RATE):
    """A rising tone. No two stretches are alike, so a span read from the wrong place shows."""
    time = np.arange(round(seconds * rate)) / rate
    return (0.4 * np.sin(2 * np.pi * (200 * time + 40 * time**2))).astype(np.float32)


def write_audio(path, samples, *, rate=SAMPLE_RATE, codec="pcm_s16le"):
    """Writes float32[N] or float32[C, N]. The container follows from the name."""
    samples = np.atleast_2d(np.asarray(samples, np.float32))
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(samples)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, av.open(file, "w") as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        container.start_encoding()
        if samples.size:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), format="fltp", layout=layout)
            frame.sample_rate, frame.pts = rate, 0
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
