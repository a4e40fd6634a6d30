"""The one driver of a model. It knows windows, lists and options, and no files, rows, sockets or terminals."""

import dataclasses
import functools
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from jaxbias.audio.windows import WINDOW_SECONDS, Window
from jaxbias.engine.batch import run_batch
from jaxbias.engine.batching import Batch, Batcher
from jaxbias.engine.devices import Resources
from jaxbias.engine.drafting import Decoded, SavedStates
from jaxbias.engine.options import Request
from jaxbias.engine.voices import VoiceEmbedder
from jaxbias.engine.workers import Worker, WorkerLost
from jaxbias.errors import ScoresError
from jaxbias.models import Model
from jaxbias.search import EncoderOutput
from jaxbias.tables import VocabTables

PATIENCE = 30.0  # the seconds for which a window waits for a full batch, unless it is told otherwise

_FRAMES = 392  # a whole window, in frames of 80 ms
_NO_WINDOW = Window(np.zeros(0, np.float32), voiced=False)


class _Order(NamedTuple):
    window: Window
    request: Request
    saved: SavedStates | None
    keep_states: bool
    future: Future[Decoded]
    embedder: VoiceEmbedder | None = None


class Engine:
    """Decodes windows in batches, on all of a model's devices. A result depends on nothing else in its batch.

    While it is open as a context, `submit` gathers windows from any thread. `decode` needs no context.

    Args:
        model: from `load_model` or `open_model`.
        resources: the sizes of batches, and the threads and processes that work on them.
        common: a list that many requests share, which the processes then get only once.
    """

    def __init__(self, model: Model, resources: Resources | None = None, common: VocabTables | None = None) -> None:
        self.model, self._resources, self._common = model, resources or Resources(), common
        self.window_seconds = min(WINDOW_SECONDS, model.max_seconds)
        self._devices = model.mesh.size if model.mesh else 1
        self._batcher: Batcher[_Order] = Batcher(functools.cache(self._resources.capacity), self._devices, model.packs)
        self._lanes: list[threading.Thread] = []
        self._workers: list[Worker] = []

    def __enter__(self) -> Self:
        for _ in range(self._resources.lanes):
            workers = [Worker(self.model.tokenizer, self._common) for _ in range(self._resources.drafters)]
            self._workers += workers
            self._lanes.append(threading.Thread(target=self._serve, args=[workers], name="jaxbias_lane", daemon=True))
            self._lanes[-1].start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
        for lane in self._lanes:
            lane.join()
        for worker in self._workers:
            worker.close()

    def submit(
        self,
        window: Window,
        request: Request,
        *,
        patience: float = PATIENCE,
        saved: SavedStates | None = None,
        keep_states: bool = False,
        embedder: VoiceEmbedder | None = None,
    ) -> Future[Decoded]:
        """Queues a window, and never waits. Cancelling the future spares its work, unless that has begun.

        Args:
            window: at most `window_seconds` long.
            request: its list and options.
            patience: the seconds for which it may wait for a full batch. Earlier deadlines are served first.
            saved: the window's states from an earlier run. It is then not encoded.
            keep_states: whether the result carries the window's states.
            embedder: embeds the window's voices, if its speakers are to be found.
        """
        order = _Order(window, request, saved, keep_states, Future(), embedder)
        self._batcher.put(order, self.model.padded_length(0 if saved else len(window.samples)), patience)
        return order.future

    def wait_for_room(self) -> None:
        """Waits while the devices are behind."""
        self._batcher.wait_for_room()

    def hurry(self) -> None:
        """Says that no more windows are worth waiting for."""
        self._batcher.hurry()

    def close(self) -> None:
        """Cancels the windows that are not under way."""
        for order in self._batcher.close():
            order.future.cancel()

    def decode(self, window: Window, request: Request) -> Decoded:
        """One window at once, in this thread."""
        order = _Order(window, request, None, False, Future())
        self._run(Batch([order], self._devices), [])
        return order.future.result()

    def _serve(self, workers: list[Worker]) -> None:
        while batch := self._batcher.take():
            self._run(batch, workers)
            del batch  # or its audio would stay in memory until the next comes

    def _run(self, batch: Batch[_Order], workers: list[Worker]) -> None:
        orders = [order for order in batch.clips if order.future.set_running_or_notify_cancel()]
        results: Sequence[Decoded | BaseException] = []
        try:
            results = orders and self._results(orders, batch.rows, workers)  # type: ignore[assignment]
        except Exception as error:
            results = [_explained(error, batch.rows)] * len(orders)
        for order, result in zip(orders, results, strict=True):
            order.future.set_exception(result) if isinstance(result, BaseException) else order.future.set_result(result)

    def _results(self, orders: list[_Order], rows: int, workers: list[Worker]) -> list[Decoded | ScoresError]:
        encoded = self._encode(orders, rows)
        seconds = [order.window.end - order.window.start for order in orders]
        results = run_batch(encoded, [order.request for order in orders], seconds, workers)
        if any(order.keep_states for order in orders):
            states, lengths = jax.device_get((encoded.states, encoded.lengths))
            for row, (order, result) in enumerate(zip(orders, results, strict=True)):
                if order.keep_states and isinstance(result, Decoded):
                    used = states[row, : max(lengths[row], encoded.decoder.least_frames)]
                    results[row] = result._replace(saved=SavedStates(used.copy(), int(lengths[row])))
        decoded = {row: result for row, result in enumerate(results) if isinstance(result, Decoded)}
        for embedder in {order.embedder for order in orders if order.embedder}:
            own = [row for row in decoded if orders[row].embedder is embedder]
            voices = embedder([orders[row].window for row in own], [decoded[row].draft.plain.words() for row in own])
            for row, each in zip(own, voices, strict=True):
                results[row] = decoded[row]._replace(voices=each)
        return results

    def _encode(self, orders: list[_Order], rows: int) -> EncoderOutput:
        """States[rows, T, D], in which empty rows follow the orders'.

        Searches compile slowly, and stop at each row's length anyway, so batches of all lengths get the same T.
        """
        windows = [order.window for order in orders] + [_NO_WINDOW] * (rows - len(orders))
        saved = {row: order.saved for row, order in enumerate(orders) if order.saved}
        has_speech = np.array([window.passes_gate for window in windows])
        if len(saved) == len(orders):
            return EncoderOutput(*self._stack(saved, rows, 0), self.model.decoder, has_speech)
        clips = [(_NO_WINDOW if row in saved or each.is_silent else each).samples for row, each in enumerate(windows)]
        batch = self.model.encode(clips, gate=None)
        states, lengths = batch.states, batch.lengths
        if (missing := _FRAMES - states.shape[1]) > 0:
            pad = np.pad if self.model.on_one_cpu else jnp.pad  # jnp.pad compiles once for each length
            states = self.model.put(pad(states, ((0, 0), (0, missing), (0, 0))))
        if saved:
            more, counts = self._stack(saved, rows, states.shape[1])
            is_saved = np.isin(np.arange(rows), list(saved))
            states = jnp.pad(states, ((0, 0), (0, more.shape[1] - states.shape[1]), (0, 0)))
            states, lengths = jnp.where(is_saved[:, None, None], more, states), jnp.where(is_saved, counts, lengths)
        return dataclasses.replace(batch, states=states, lengths=lengths, has_speech=has_speech)

    def _stack(self, saved: dict[int, SavedStates], rows: int, frames: int) -> tuple[jax.Array, jax.Array]:
        """States[rows, T, D] of at least `frames`, and lengths[rows], on the devices."""
        longest = max((each.states for each in saved.values()), key=len)
        frames = max(frames, _FRAMES, len(longest))
        states, lengths = np.zeros((rows, frames, longest.shape[1]), longest.dtype), np.zeros(rows, np.int32)
        for row, each in saved.items():
            states[row, : len(each.states)], lengths[row] = each
        return self.model.put(states), self.model.put(lengths)


def _explained(error: Exception, rows: int) -> Exception:
    if isinstance(error, jax.errors.JaxRuntimeError) and "RESOURCE_EXHAUSTED" in str(error):
        return OSError(f"{rows} clips do not fit the device; give a smaller --batch-size")
    return OSError(f"a worker {error}; run the same command again") if isinstance(error, WorkerLost) else error
