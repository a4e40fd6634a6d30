"""Runs a function in a process of its own: on another core, and where a crash or a stall harms nothing else.

multiprocessing would run the caller's script again in each child, or else fork a process in which JAX has threads.
"""

import logging
import os
import pickle
import signal
import socket
import struct
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle

from jaxbias.errors import InputError

_LENGTH = struct.Struct("<Q")
_START_SECONDS = 300.0  # imports are slow on a cluster's shared disk
_ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
_ITEM, _END, _ERROR, _WARNING = range(4)

logger = logging.getLogger(__name__)


class WorkerLost(RuntimeError):
    """The process crashed or stalled. The message says which, and reads well after its subject."""


class Worker:
    """Stands in for a generator function. Its process starts at the first call, and again if it is lost.

    One thread may call it, and must run each call to its end. Any thread may `close` it.
    """

    def __init__(self, function: Callable[..., Iterator[Any]], *, patience: float | None = None) -> None:
        """`patience` is the most seconds to wait for each item."""
        self._function, self._patience = function, patience
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._closed = threading.Lock(), False

    def __call__(self, *args: Any) -> Iterator[Any]:
        if self._process is None:
            self._start()
            list(self._ask(cloudpickle.dumps(self._function), _START_SECONDS))  # tokenizers hold closures
        return self._ask(args, self._patience)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._end()

    def _start(self) -> None:
        with self._lock:
            if self._closed:
                raise WorkerLost("was stopped")
            self._socket, theirs = socket.socketpair()
            with theirs:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", f"import {__name__} as worker; worker.serve({theirs.fileno()})"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    env=os.environ | _ONE_CORE | {"PYTHONPATH": os.pathsep.join(sys.path), "JAX_PLATFORMS": "cpu"},
                    process_group=0,  # so that Ctrl-C reaches the parent alone
                )

    def _ask(self, request: Any, patience: float | None) -> Iterator[Any]:
        try:
            _send(self._socket, request)
            while (reply := _receive(self._socket, patience))[0] not in (_END, _ERROR):
                if reply[0] == _WARNING:
                    logger.warning("%s", reply[1])
                else:
                    yield reply[1]
        except (EOFError, OSError) as error:
            status = self._end()
            self._socket.close()
            if isinstance(error, TimeoutError):
                raise WorkerLost(f"stalled for {patience:g} s") from None
            raise WorkerLost(f"crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})") from None
        if reply[0] == _ERROR:
            raise reply[1]

    def _end(self) -> int:
        """Ends the process, and returns its exit status."""
        with self._lock:
            process, self._process = self._process, None
        if process is None:
            return 0
        process.kill()
        with process:
            return process.wait()


def serve(descriptor: int) -> None:
    """The life of the process: takes its function, and then answers calls until its parent is gone."""
    connection = socket.socket(fileno=descriptor)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    logging.getLogger("jaxbias").addHandler(_Forward(connection))
    try:
        function = pickle.loads(_receive(connection))
        _send(connection, (_END, None))
        while True:
            _send(connection, _answer(connection, function, _receive(connection)))
    except (EOFError, ConnectionError):
        os._exit(0)


def _answer(connection: socket.socket, function: Callable[..., Iterator[Any]], args: tuple) -> tuple[int, Any]:
    """Sends the items of one call, and returns the reply that ends it."""
    try:
        for item in function(*args):
            _send(connection, (_ITEM, item))
    except InputError as error:
        return _ERROR, InputError(str(error))
    except OSError as error:
        return _ERROR, OSError(*error.args)
    except Exception as error:  # it need not be picklable
        failure = RuntimeError(f"{type(error).__name__}: {error}")
        failure.add_note(traceback.format_exc())
        return _ERROR, failure
    return _END, None


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # nothing is written to this pipe, and even kill -9 closes it
    os._exit(0)


class _Forward(logging.Handler):
    def __init__(self, connection: socket.socket) -> None:
        super().__init__(logging.WARNING)
        self._connection = connection

    def emit(self, record: logging.LogRecord) -> None:
        _send(self._connection, (_WARNING, record.getMessage()))


def _send(connection: socket.socket, message: Any) -> None:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    connection.sendall(_LENGTH.pack(len(data)))
    connection.sendall(data)


def _receive(connection: socket.socket, patience: float | None = None) -> Any:
    # The kernel keeps this time. With Python's timeouts a message would come in pieces, each waiting for the GIL.
    whole, fraction = divmod(patience or 0, 1)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", int(whole), int(fraction * 1e6)))
    (length,) = _LENGTH.unpack(_read(connection, _LENGTH.size))
    return pickle.loads(_read(connection, length))


def _read(connection: socket.socket, length: int) -> bytes:
    data = b""
    while len(data) < length:
        try:
            piece = connection.recv(length - len(data), socket.MSG_WAITALL)
        except BlockingIOError:
            raise TimeoutError from None
        if not piece:
            raise EOFError
        data += piece
    return data
