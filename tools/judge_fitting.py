"""Fits one of the judge's networks, with each feature held to its direction. Axes: N candidates."""

from collections.abc import Iterable

import jax
import jax.numpy as jnp
import numpy as np
import optax

from jaxbias.transcript.guard.evidence import FEATURES
from jaxbias.transcript.guard.judge import Network
from tools.judge_examples import Examples

MEMBERS, HIDDEN, DECAY = 3, 24, 8e-4  # the examples are few, so several small networks are averaged


def fit(given: Examples, left_out: Iterable[int], steps: int = 300) -> list[Network]:
    """A network for each fold to leave out."""
    count, width = given.evidence.shape
    signs = np.array([direction for direction, _ in FEATURES.values()][:width], np.float32)
    mean, spread = given.evidence.mean(axis=0), given.evidence.std(axis=0).clip(0.3)
    own, other = given.rivals.T

    # A place counts once: through its right choices if it has any, and otherwise through all of them.
    rivals, right_rivals = np.bincount(own, minlength=count), np.bincount(own, given.right[other], count)
    shares = np.where(given.right, 1 / (1 + right_rivals), (right_rivals == 0) / (1 + rivals))
    decay = DECAY * min(4 * np.average(given.right, weights=shares * given.weights), 1)

    def loss(net: Network, evidence: jax.Array, weights: jax.Array) -> jax.Array:
        """The cross-entropy of the softmax at each place. Keeping the words is right where no candidate is."""
        odds = jnp.exp(net.logits(evidence).clip(-40, 40))
        total, right = (each.at[own].add(each[other]) for each in (odds, odds * given.right))
        faults = jnp.log1p(total) - jnp.log(jnp.where(given.right, right, 1))
        size = (net.first**2).sum() + (net.second**2).sum() + (np.where(signs, 0.03, 0.5) * net.direct**2).sum()
        return jnp.average(faults, weights=weights) + decay * size

    def constrained(net: Network) -> Network:
        first = jnp.where(signs[:, None] * net.first < 0, 0, net.first)
        return net._replace(
            first=first, second=net.second.clip(0), direct=jnp.where(signs * net.direct < 0, 0, net.direct)
        )

    @jax.jit
    def train(evidence: jax.Array, weights: jax.Array, seed: int) -> Network:
        def step(carry: tuple[Network, optax.OptState], _: None) -> tuple[tuple[Network, optax.OptState], None]:
            net, state = carry
            updates, state = optimiser.update(jax.grad(loss)(net, evidence, weights), state)
            return (constrained(optax.apply_updates(net, updates)), state), None

        first, biases = (
            jax.random.normal(jax.random.key(2 * seed + n), size) for n, size in enumerate([(width, HIDDEN), HIDDEN])
        )
        net = constrained(Network(0.3 * first, biases, jnp.full(HIDDEN, 0.2), jnp.zeros(width), jnp.float32(0)))
        return jax.lax.scan(step, (net, optimiser.init(net)), length=steps)[0][0]

    optimiser, networks = optax.adam(optax.cosine_decay_schedule(0.05, steps)), []
    for fold in left_out:
        weights = (shares * given.weights * (given.folds != fold)).astype(np.float32)
        net = _averaged(jax.device_get([train((given.evidence - mean) / spread, weights, n) for n in range(MEMBERS)]))
        first, direct = net.first / spread[:, None], net.direct / spread  # so that it reads the evidence as it comes
        networks.append(Network(first, net.first_bias - mean @ first, net.second, direct, net.bias - mean @ direct))
    return networks


def _averaged(members: list[Network]) -> Network:
    """One wide network whose logits are the mean of the members'."""
    first, first_bias, second, direct, bias = zip(*members, strict=True)
    hidden = np.hstack(first), np.hstack(first_bias), np.hstack(second) / len(members)
    return Network(*hidden, np.mean(direct, axis=0), np.mean(bias))
