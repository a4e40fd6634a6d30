"""Log-mel features. Axes: B clips, N samples, F feature frames of 10 ms, M mel bands."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxbias.audio import SAMPLE_RATE
from jaxbias.models.layers import einsum, zero_padding

HOP = 160
WINDOW = 400
FFT_SIZE = 512
PREEMPHASIS = 0.97
_LOG_FLOOR = 2.0**-24
_STD_FLOOR = 1e-5


def mel_filters(bands: int, fft_size: int) -> np.ndarray:
    """[fft_size // 2 + 1, M]: triangles of equal area on Slaney's scale, which is linear up to 1 kHz, or 15 mels."""
    octave = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / octave, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * octave))
    hertz = np.fft.rfftfreq(fft_size, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return (np.stack(triangles, axis=1) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)


def windows(samples: jax.Array, count: int) -> jax.Array:
    """[B, count, WINDOW]: a window every HOP samples, from samples[B, (count + 2) * HOP]."""
    hops = samples.reshape(len(samples), count + 2, HOP)
    return jnp.concatenate([hops[:, :-2], hops[:, 1:-1], hops[:, 2:, : WINDOW - 2 * HOP]], axis=-1)


class LogMel(nnx.Module):
    """From samples[B, N] to NeMo's features [B, F, M]. Each clip is normalised over its own frames."""

    def __init__(self, bands: int) -> None:
        self.bands = bands

    def __call__(self, samples: jax.Array, lengths: jax.Array) -> tuple[jax.Array, jax.Array]:
        emphasised = zero_padding(samples - PREEMPHASIS * jnp.pad(samples[:, :-1], ((0, 0), (1, 0))), lengths)
        centred = jnp.pad(emphasised, ((0, 0), (WINDOW // 2, 2 * HOP - WINDOW // 2)))
        tapered = windows(centred, samples.shape[1] // HOP) * np.hanning(WINDOW).astype(np.float32)
        spectrum = jnp.fft.rfft(tapered, FFT_SIZE)
        power = spectrum.real**2 + spectrum.imag**2
        features = jnp.log(einsum("bfk,km->bfm", power, jnp.asarray(mel_filters(self.bands, FFT_SIZE))) + _LOG_FLOOR)

        frames = lengths // HOP
        count = frames[:, None, None]
        # Measured from the first frame, a band that never changes is exactly 0, with no rounding error to blow up.
        features = zero_padding(features - features[:, :1], frames)
        deviations = zero_padding(features - features.sum(axis=1, keepdims=True) / jnp.maximum(count, 1), frames)
        std = jnp.sqrt((deviations**2).sum(axis=1, keepdims=True) / jnp.maximum(count - 1, 1))
        return deviations / (std + _STD_FLOOR), frames
