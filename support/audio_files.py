"""Makes the audio files that tests read."""

import av
import numpy as np

from jaxbias.audio import SAMPLE_RATE


def sweep(seconds, rate=SAMPLE_RATE):
    """A rising tone. No two stretches are alike, so a span read from the wrong place shows."""
    time = np.arange(round(seconds * rate)) / rate
    return (0.4 * np.sin(2 * np.pi * (200 * time + 40 * time**2))).astype(np.float32)


def write_tracks(path, tracks, *, codec="aac", rate=SAMPLE_RATE, video_seconds=0, default=None, **options):
    """Each track is a list of (time, samples). A picture, if any, starts at 0."""
    with path.open("wb") as file, av.open(file, "w", options=options) as container:
        video = container.add_stream("mpeg4", rate=5, width=16, height=16) if video_seconds else None
        streams = [container.add_stream(codec, rate=rate, layout="mono") for _ in tracks]
        if default is not None:
            streams[default].disposition = av.stream.Disposition.default.value
        container.start_encoding()
        packets = []
        for stream, stretches in zip(streams, tracks, strict=True):
            samples = np.concatenate([samples for _, samples in stretches])
            frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
            frame.sample_rate, frame.pts = rate, 0
            starts = np.cumsum([0] + [len(samples) / rate for _, samples in stretches[:-1]])
            for packet in stream.encode(frame) + stream.encode(None):
                index = np.searchsorted(starts[1:], float(packet.pts * packet.time_base), "right")
                packet.pts = packet.dts = packet.pts + round((stretches[index][0] - starts[index]) / packet.time_base)
                packets.append(packet)
        if video:
            for _ in range(5 * video_seconds):
                packets += video.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8)))
            packets += video.encode(None)
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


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
