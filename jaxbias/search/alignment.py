"""Times for tokens that have none: the order-keeping division of a clip that best follows the model's attention."""

import jax
import jax.numpy as jnp


def align(attention: jax.Array, count: jax.Array, length: jax.Array, steps: jax.Array) -> jax.Array:
    """int32[U]: the frame at which each token starts. It lasts until the next one does.

    Args:
        attention: float32[U, T], how much the model listened to each frame as it chose each token.
        count: int32[], the tokens, whose last ends the text and takes the silence after it.
        length: int32[], the clip's frames.
        steps: int32[], at least `count`. It is the same for a whole batch, so that the loops are not masked.
    """
    places, frames = attention.shape
    attention = jnp.where(jnp.arange(places)[:, None] < count, attention, 0)
    scale = jax.lax.rsqrt((attention**2).sum(axis=0) + 1e-30)
    times = jnp.arange(frames + 1)

    def forward(place: jax.Array, carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        """`best[t]` is the most that the tokens before `place` can claim of the frames before t."""
        best, worths = carry
        claimed = jnp.pad(jnp.cumsum(attention[place] * scale), (1, 0))
        worth = best - claimed  # of starting this token at each frame
        return claimed + jnp.pad(jax.lax.cummax(worth)[:-1], (1, 0), constant_values=-jnp.inf), worths.at[place].set(
            worth
        )

    def backward(done: jax.Array, carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        end, starts = carry
        place = steps - 1 - done
        start = jnp.where(place < count, jnp.argmax(jnp.where(times < end, worths[place], -jnp.inf)), end)
        return start, starts.at[place].set(start)

    zeros = jnp.zeros_like(attention, shape=(places, frames + 1))
    _, worths = jax.lax.fori_loop(jnp.zeros_like(steps), steps, forward, (zeros[0].at[1:].set(-jnp.inf), zeros))
    return jax.lax.fori_loop(jnp.zeros_like(steps), steps, backward, (length, jnp.zeros_like(length, shape=places)))[1]
