"""The network, with the names of 3D-Speaker's weights. Axes: B clips, T frames, M mel bands, C channels."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxbias.audio import SAMPLE_RATE
from jaxbias.models.features import FFT_SIZE, HOP, PREEMPHASIS, WINDOW, windows
from jaxbias.models.layers import BatchNorm, Linear, einsum, weight

EMBEDDING_SIZE = 192

_BANDS, _LOWEST_HERTZ = 80, 20.0
_HEAD_CHANNELS, _BOTTLENECK, _GROWTH = 32, 128, 32
_BLOCKS = ((12, 1), (24, 2), (16, 2))  # the layers of each, and their dilation


def filter_banks(samples: jax.Array) -> jax.Array:
    """From samples[B, (T + 2) * HOP] to Kaldi's log-mel features [B, T, M], less their mean over the clip."""
    frames = windows(samples, samples.shape[1] // HOP - 2)
    frames -= frames.mean(axis=-1, keepdims=True)
    frames -= PREEMPHASIS * jnp.concatenate([frames[..., :1], frames[..., :-1]], axis=-1)
    spectrum = jnp.fft.rfft(frames * (np.hanning(WINDOW) ** 0.85).astype(np.float32), FFT_SIZE)

    mels = np.log1p(np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE) / 700)
    edges = np.linspace(np.log1p(_LOWEST_HERTZ / 700), mels[-1], _BANDS + 2)
    filters = np.stack([np.interp(mels, edges[band : band + 3], [0, 1, 0]) for band in range(_BANDS)], axis=1)
    energies = einsum("btk,km->btm", spectrum.real**2 + spectrum.imag**2, jnp.asarray(filters, jnp.float32))
    features = jnp.log(jnp.maximum(energies, np.finfo(np.float32).eps))
    return features - features.mean(axis=1, keepdims=True)


class Conv(nnx.Module):
    """Over [B, T, C] or [B, M, T, C], with no bias. It pads so that only its `stride` shortens the first axis."""

    def __init__(self, inputs: int, outputs: int, *kernel: int, stride: int = 1, dilation: int = 1) -> None:
        self.weight = weight(outputs, inputs, *kernel)
        self.stride, self.dilation = stride, dilation

    def __call__(self, x: jax.Array) -> jax.Array:
        kernel = self.weight[...]
        axes = "HW"[: kernel.ndim - 2]
        return jax.lax.conv_general_dilated(
            x.astype(kernel.dtype),
            kernel,
            window_strides=(self.stride, 1)[: len(axes)],
            padding=[(size // 2 * self.dilation,) * 2 for size in kernel.shape[2:]],
            rhs_dilation=(self.dilation,) * len(axes),
            dimension_numbers=(f"N{axes}C", f"OI{axes}", f"N{axes}C"),
            preferred_element_type=x.dtype,
        )


class Nonlinear(nnx.Module):
    def __init__(self, width: int) -> None:
        self.batchnorm = BatchNorm(width)

    def __call__(self, x: jax.Array) -> jax.Array:
        return jax.nn.relu(self.batchnorm(x))


class ResidualBlock(nnx.Module):
    def __init__(self, stride: int) -> None:
        width = _HEAD_CHANNELS
        self.conv1, self.bn1 = Conv(width, width, 3, 3, stride=stride), BatchNorm(width)
        self.conv2, self.bn2 = Conv(width, width, 3, 3), BatchNorm(width)
        self.shortcut = nnx.List([Conv(width, width, 1, 1, stride=stride), BatchNorm(width)] if stride > 1 else [])

    def __call__(self, x: jax.Array) -> jax.Array:
        y = self.bn2(self.conv2(jax.nn.relu(self.bn1(self.conv1(x)))))
        for layer in self.shortcut:
            x = layer(x)
        return jax.nn.relu(x + y)


class Head(nnx.Module):
    """Treats features [B, T, M] as an image, and halves its bands three times: [B, T, C * M / 8]."""

    def __init__(self) -> None:
        width = _HEAD_CHANNELS
        self.conv1, self.bn1 = Conv(1, width, 3, 3), BatchNorm(width)
        self.layer1, self.layer2 = (nnx.List([ResidualBlock(2), ResidualBlock(1)]) for _ in range(2))
        self.conv2, self.bn2 = Conv(width, width, 3, 3, stride=2), BatchNorm(width)

    def __call__(self, features: jax.Array) -> jax.Array:
        x = jax.nn.relu(self.bn1(self.conv1(features.mT[..., None])))
        for block in (*self.layer1, *self.layer2):
            x = block(x)
        x = jax.nn.relu(self.bn2(self.conv2(x)))
        return x.transpose(0, 2, 3, 1).reshape(*features.shape[:2], -1)


class ContextMask(nnx.Module):
    """A convolution whose channels are gated by the mean of the clip.

    The paper adds the mean of each 2 s to that. Clips here are no longer, so the two means are the same.
    """

    def __init__(self, dilation: int) -> None:
        self.linear_local = Conv(_BOTTLENECK, _GROWTH, 3, dilation=dilation)
        self.linear1 = Linear(_BOTTLENECK, _BOTTLENECK // 2, kernel_axes=1)
        self.linear2 = Linear(_BOTTLENECK // 2, _GROWTH, kernel_axes=1)

    def __call__(self, x: jax.Array) -> jax.Array:
        context = 2 * x.mean(axis=1, keepdims=True)
        return self.linear_local(x) * jax.nn.sigmoid(self.linear2(jax.nn.relu(self.linear1(context))))


class DenseLayer(nnx.Module):
    """Reads the channels of all the layers before it in its block, and adds its own."""

    def __init__(self, width: int, dilation: int) -> None:
        self.nonlinear1, self.linear1 = Nonlinear(width), Linear(width, _BOTTLENECK, bias=False, kernel_axes=1)
        self.nonlinear2, self.cam_layer = Nonlinear(_BOTTLENECK), ContextMask(dilation)

    def __call__(self, x: jax.Array) -> jax.Array:
        return jnp.concatenate([x, self.cam_layer(self.nonlinear2(self.linear1(self.nonlinear1(x))))], axis=-1)


class Trunk(nnx.Module):
    """From the head's output to embeddings [B, EMBEDDING_SIZE]."""

    def __init__(self) -> None:
        width = _BOTTLENECK
        self.tdnn = nnx.Dict(linear=Conv(_HEAD_CHANNELS * _BANDS // 8, width, 5, stride=2), nonlinear=Nonlinear(width))
        for number, (count, dilation) in enumerate(_BLOCKS, 1):
            layers = {f"tdnnd{place + 1}": DenseLayer(width + place * _GROWTH, dilation) for place in range(count)}
            width += count * _GROWTH
            halving = Linear(width, width // 2, bias=False, kernel_axes=1)
            setattr(self, f"block{number}", nnx.Dict(layers))
            setattr(self, f"transit{number}", nnx.Dict(nonlinear=Nonlinear(width), linear=halving))
            width //= 2
        self.out_nonlinear = Nonlinear(width)
        projection = Linear(2 * width, EMBEDDING_SIZE, bias=False, kernel_axes=1)
        self.dense: Any = nnx.Dict(linear=projection, nonlinear=Nonlinear(EMBEDDING_SIZE))

    def __call__(self, x: jax.Array) -> jax.Array:
        x = self.tdnn["nonlinear"](self.tdnn["linear"](x))
        for number, (count, _) in enumerate(_BLOCKS, 1):
            block, transit = getattr(self, f"block{number}"), getattr(self, f"transit{number}")
            for place in range(count):
                x = block[f"tdnnd{place + 1}"](x)
            x = transit["linear"](transit["nonlinear"](x))
        x = self.out_nonlinear(x)
        statistics = jnp.concatenate([x.mean(axis=1), x.std(axis=1, ddof=1)], axis=-1)
        return self.dense["nonlinear"].batchnorm(self.dense["linear"](statistics))


class CamPlusPlus(nnx.Module):
    """From samples[B, (T + 2) * HOP], with T at most 200, to embeddings [B, EMBEDDING_SIZE]."""

    def __init__(self) -> None:
        self.head, self.xvector = Head(), Trunk()

    def __call__(self, samples: jax.Array) -> jax.Array:
        return self.xvector(self.head(filter_banks(samples)))
