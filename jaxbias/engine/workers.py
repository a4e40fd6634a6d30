"""The host's work in processes of its own: on other cores, and where a crash or a stall harms nothing else.

This is the standard process pool. loky starts its processes, because multiprocessing would either run the caller's
script again in each, or fork a process in which JAX has threads. loky's own pool will not do: it replaces a process
whose memory has grown, and with it a reader's open file.
"""

import concurrent.futures
import contextlib
import copy
import io
import logging
import logging.handlers
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar

import cloudpickle
from loky.backend import get_context

_ENVIRONMENT = {
    "JAX_PLATFORMS": "cpu",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONSAFEPATH": "1",
    "TOKENIZERS_PARALLELISM": "false",
}

Value = TypeVar("Value")

logger = logging.getLogger(__name__)


class WorkerLost(RuntimeError):
    """The process crashed or stalled. The message says which, and reads well after its subject."""


class Worker:
    """One process, which starts at the first call. One thread may call it, and any may close it.

    Args:
        residents: large or stateful objects, which are sent once. Wherever one of them stands in a call or an answer,
            it travels as a reference to the other side's copy.
        inherited: further residents, which hold open files.
    """

    def __init__(self, *residents: Any, inherited: Sequence[Any] = ()) -> None:
        self._inherited, self._lock = inherited, threading.Lock()
        self._pool: ProcessPoolExecutor | None = None
        self._closed = False
        self.house(*residents)

    def house(self, *residents: Any) -> None:
        """Replaces the `residents`, which go along with the next call."""
        self._unsent: Sequence[Any] | None = residents
        self._wire = _Wire([*self._inherited, *residents])

    def call(self, function: Callable[..., Value], *args: Any, patience: float | None = None) -> Value:
        """`function(*args)` in the process. Raises WorkerLost if that ends, or takes over `patience` seconds."""
        if patience and self._unsent is not None:
            self.call(os.getpid)  # starting does not count, as imports are slow on a cluster's shared disk
        return self.begin(function, *args)(patience)

    def begin(self, function: Callable[..., Value], *args: Any) -> Callable[[float | None], Value]:
        """Starts a call, and returns the function that waits for it."""
        with self._watched(None), self._lock:
            if self._closed:
                raise WorkerLost("was stopped")
            residents = None if self._unsent is None else cloudpickle.dumps(self._unsent)  # tokenizers hold closures
            message, self._unsent = (self._wire.dumps((function, args)), residents), None
            future = self._pool.submit(_answer, *message) if self._pool else self._start(*message)

        def wait(patience: float | None) -> Value:
            with self._watched(patience):
                answer, records = future.result(patience)
            for level, text in records:
                logger.log(level, "%s", text)
            return self._wire.loads(answer)

        return wait

    def close(self) -> None:
        with self._lock:
            self._closed, pool, self._pool = True, self._pool, None
        if pool:
            if self._process.is_alive():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self._process.pid, signal.SIGKILL)
            pool.shutdown()

    def _start(self, *message: Any) -> concurrent.futures.Future:
        context = copy.copy(get_context("loky"))
        context.Process = self._new_process
        lifeline, self._held = context.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(1, context, _set_up, (lifeline, self._inherited))
        resource_tracker.ensure_running()  # or loky would start it below, and starting it clears the mask
        # The process inherits the mask. A signal to the whole group is for the parent to act on.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
        try:
            return self._pool.submit(_answer, *message)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def _new_process(self, **arguments: Any) -> Any:
        """The one process that the pool asks for, which is kept so that it can be killed."""
        self._process = get_context("loky").Process(**arguments, env=_ENVIRONMENT)
        self._process.terminate = lambda: None  # it ignores SIGTERM, and `close` ends it
        return self._process

    @contextlib.contextmanager
    def _watched(self, patience: float | None) -> Iterator[None]:
        try:
            yield
        except (TimeoutError, BrokenProcessPool) as error:
            self.close()
            if isinstance(error, TimeoutError) and patience:
                raise WorkerLost(f"stalled for {patience:g} s") from None
            status = self._process.exitcode or 0
            raise WorkerLost(f"crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})") from None


def run_all(workers: Sequence[Worker], function: Callable[..., Value], calls: Sequence[tuple]) -> list[Value]:
    """The result of each call: side by side on `workers`, one each, or in this thread if there are none."""
    if not workers:
        return [function(*args) for args in calls]
    waits = [worker.begin(function, *args) for worker, args in zip(workers, calls, strict=False)]
    return [wait(None) for wait in waits]


class Sealed(Generic[Value]):
    """A value that passes from one worker to another, and that the parent need not unpickle on the way."""

    def __init__(self, value: Value | bytes) -> None:
        self._value = value

    def open(self) -> Value:
        return pickle.loads(self._value) if isinstance(self._value, bytes) else self._value

    def __reduce__(self) -> tuple:
        return Sealed, (self._value if isinstance(self._value, bytes) else pickle.dumps(self._value),)


class _Wire:
    """Pickles with each of `residents` as its place among them."""

    def __init__(self, residents: Sequence[Any]) -> None:
        places = {id(resident): place for place, resident in enumerate(residents)}

        def reduce(value: Any) -> Any:
            return (_resident, (places[id(value)],)) if id(value) in places else value.__reduce_ex__(5)

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                is_resident = (module, name) == (__name__, _resident.__name__)
                return residents.__getitem__ if is_resident else super().find_class(module, name)

        self._reducers, self._unpickler = dict.fromkeys(map(type, residents), reduce), Unpickler

    def dumps(self, value: Any) -> bytes:
        pickler = pickle.Pickler(file := io.BytesIO(), 5)
        pickler.dispatch_table = self._reducers
        pickler.dump(value)
        return file.getvalue()

    def loads(self, data: bytes) -> Any:
        return self._unpickler(io.BytesIO(data)).load()


def _resident(place: int) -> Any:
    raise pickle.UnpicklingError("only a _Wire knows its residents")


_wire = _Wire([])  # in a worker, its end of the wire
_inherited: Sequence[Any] = ()
_log = logging.handlers.BufferingHandler(1 << 20)


def _set_up(lifeline: Connection, inherited: Sequence[Any]) -> None:
    global _inherited

    def end_with_parent() -> None:
        lifeline.poll(None)  # nothing is written to this pipe, and even kill -9 closes it
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    logging.getLogger("jaxbias").addHandler(_log)
    _inherited = inherited


def _answer(message: bytes, residents: bytes | None) -> tuple[bytes, list[tuple[int, str]]]:
    global _wire
    if residents:
        _wire = _Wire([*_inherited, *pickle.loads(residents)])
    function, args = _wire.loads(message)
    answer = _wire.dumps(function(*args))
    records, _log.buffer = _log.buffer, []
    return answer, [(record.levelno, record.getMessage()) for record in records]
