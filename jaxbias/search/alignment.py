"""Times for tokens that have none: the division of a clip, in order, that best follows the model's attention."""

import jax
import jax.numpy as jnp

_TINY = 1e-30
_IDLE_FRAMES = 3  # attention that has nowhere to go rests on the first frames, whatever is said there


def align(attention: jax.Array, count: jax.Array, length: jax.Array, steps: jax.Array, reach: int) -> jax.Array:
    """int32[U, 2]: each token's first frame and the one after its last. Each has a frame, if there are enough.

    Args:
        attention: float32[U, T], how much the model listened to each frame as it chose each token.
        count: int32[], the tokens, whose last ends the text.
        length: int32[], the clip's frames.
        steps: int32[], at least `count`. One value serves a whole batch, whose loops then need no masks.
        reach: a token keeps no frames further than this from the one most listened to, so pauses belong to none.
    """
    places, frames = attention.shape
    attention = jnp.where(jnp.arange(places)[:, None] < count, attention, 0)
    scale = jax.lax.rsqrt((attention**2).sum(axis=0) + _TINY)  # every frame has the same say
    times = jnp.arange(frames)

    def forward(place: jax.Array, carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        best, worths = carry  # best[t] is the most that earlier tokens can claim of the frames before t
        claims = attention[place] * scale
        claimed = jnp.cumsum(claims)
        worth = best - (claimed - claims)  # of starting at each frame, but for a sum that depends only on the end
        best = jnp.roll(claimed + jax.lax.cummax(worth), 1).at[0].set(-jnp.inf)
        return best, worths.at[place].set(worth)

    def backward(done: jax.Array, carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        end, spans = carry
        place = steps - 1 - done
        start = jnp.where(place < count, jnp.argmax(jnp.where(times < end, worths[place], -jnp.inf)), end)
        peak = jnp.argmax(jnp.where((start <= times) & (times < end), attention[place] * (times >= _IDLE_FRAMES), -1))
        return start, spans.at[place].set([jnp.maximum(start, peak - reach), jnp.minimum(end, peak + reach + 1)])

    zeros, first = jnp.zeros_like(attention), jnp.zeros_like(steps)
    _, worths = jax.lax.fori_loop(first, steps, forward, (zeros[0].at[1:].set(-jnp.inf), zeros))
    return jax.lax.fori_loop(first, steps, backward, (length, jnp.zeros_like(length, shape=(places, 2))))[1]
