"""Calls into the shared library. python/bridge describes the exchange."""

import ctypes
import functools
import inspect
import json
import math
import os
import sys
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Message = Mapping[str, Any]
Respond = Callable[[Message, Callable[[Message], Any]], Message]
"""Replies to a question of the engine. Its second argument asks the engine something back."""
FilePath = str | os.PathLike[str]

_PACKAGE = Path(__file__).parent
_WAIT_MILLISECONDS = 50  # Python hears of Ctrl-C only between two waits
_EXCEPTIONS = {"input": ValueError, "memory": MemoryError, "other": RuntimeError}


class RidgelessWarning(UserWarning):
    """Something about the data or the settings that you should know."""


@functools.cache
def _load() -> tuple[ctypes.CDLL, int]:
    """Return the library, whose functions release the GIL, and the process that loaded it."""
    library = ctypes.CDLL(str(_PACKAGE / "libridgeless.so"))
    handle = size = ctypes.c_size_t
    pointer, text = ctypes.c_void_p, ctypes.c_char_p
    signatures: tuple[tuple[Any, Any, list[Any]], ...] = (
        (library.ridgeless_open, handle, []),
        (library.ridgeless_start, None, [handle, text, text]),
        (library.ridgeless_next, pointer, [handle, ctypes.c_int]),
        (library.ridgeless_free, None, [pointer]),
        (library.ridgeless_answer, None, [handle, text]),
        (library.ridgeless_close, None, [handle]),
        (library.ridgeless_score, ctypes.c_bool, [handle, pointer, size, size, pointer]),
        (library.ridgeless_release, None, [handle]),
    )
    for function, result, arguments in signatures:
        function.restype, function.argtypes = result, arguments
    return library, os.getpid()


def _library() -> ctypes.CDLL:
    library, process = _load()
    if process != os.getpid():  # a fork leaves the library's threads behind
        raise RuntimeError(
            "ridgeless cannot run in a process that was forked after its first use: "
            'take multiprocessing.get_context("spawn") or "forkserver", or joblib\'s default'
        )
    return library


def call(operation: str, request: Message, *, respond: Respond | None = None) -> Any:
    """Run an operation to its end, and return its result.

    The request's arrays must be contiguous. They are read in place, and the request keeps
    them alive meanwhile. Progress is shown if its "progress" is true.
    """
    text = _json({name: value for name, value in request.items() if name != "progress"})
    handle = _library().ridgeless_open()

    def wait() -> Any:
        """Return the next event that is a result or a question."""
        while True:
            match event := _next_event(handle):
                case {"result": _} | {"question": _}:
                    return event
                case {"failure": {"kind": "system", "message": message} as failure}:
                    raise OSError(failure.get("errno"), message)
                case {"failure": {"kind": kind, "message": message}}:
                    raise _EXCEPTIONS[kind](message)
                case {"notice": notice}:
                    warn(notice)
                case {"log": log} if request.get("progress"):
                    print(log, end="", file=sys.stderr, flush=True)

    def reply(message: Message) -> Any:
        _library().ridgeless_answer(handle, _json(message))
        return wait()

    try:
        _library().ridgeless_start(handle, operation.encode(), text)
        event = wait()
        while respond is not None and "question" in event:
            event = reply(respond(event["question"], lambda wish: reply(wish)["question"]))
        return event["result"]
    finally:
        _library().ridgeless_close(handle)


def score_at_once(model: int, X: NDArray[np.float64], columns: int) -> NDArray[np.float64] | None:
    """Return an opened model's scores of rows in C order, or None if that takes a `call`."""
    scores = np.empty((len(X), columns))
    first = ctypes.byref(ctypes.c_double.from_buffer(scores.data))  # quicker than `ctypes`
    done = _library().ridgeless_score(model, X.ctypes.data, *X.shape, first)
    return scores if done else None


def release(handle: int) -> None:
    """Let go of an opened model. A forked process has nothing to let go of."""
    library, process = _load()
    if process == os.getpid():
        library.ridgeless_release(handle)


def warn(notice: str) -> None:
    """Give a notice as a warning at the user's own line."""
    warnings.warn(notice, RidgelessWarning, stacklevel=_callers_level())


def compute(
    backend: str | None, threads: int | None, memory: int | str | None, progress: bool
) -> dict[str, Any]:
    """Return the part of a request that says where it runs."""
    limit = os.environ.get("OMP_NUM_THREADS", "")  # joblib shares the cores out through this
    if threads is None and limit.isdecimal():
        threads = int(limit)
    return {
        "backend": backend_name(backend),
        "threads": threads,
        "memory": None if memory is None else str(memory),
        "sys_path": os.pathsep.join(map(str, sys.path)),  # NVIDIA's wheels there come first
        "progress": progress,
        "redraws": "ipykernel" in sys.modules or os.isatty(2),
    }


def backend_name(given: str | None) -> str | None:
    """Return the name that was given, or else that of the environment."""
    return os.environ.get("RIDGELESS_BACKEND") if given is None else given


def _json(message: Message) -> bytes:
    return json.dumps(_finite(message), default=_encode).encode()


def _finite(message: Message) -> Message:
    """Spell out the numbers that JSON lacks."""
    spelled = dict(message)
    for name, value in message.items():
        if isinstance(value, dict):
            spelled[name] = _finite(value)
        elif isinstance(value, (float, np.floating)) and not math.isfinite(value):
            spelled[name] = str(value)
    return spelled


def _encode(value: object) -> object:
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiu" and value.flags.forc:
        return {
            "address": value.ctypes.data,
            "dtype": _dtype_name(value.dtype),
            "shape": value.shape,
            "fortran": not value.flags.c_contiguous,
        }
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise ValueError(f"no option of ridgeless takes {value!r}")


@functools.cache
def _dtype_name(dtype: np.dtype[Any]) -> str:
    return dtype.name  # which NumPy works out anew each time


def _decode(fields: dict[str, Any]) -> object:
    """Copy an array out of the library's memory."""
    if fields.keys() != {"address", "dtype", "shape"}:
        return fields
    array = np.empty(fields["shape"], fields["dtype"])
    ctypes.memmove(array.ctypes.data, fields["address"], array.nbytes)
    return array


_DECODER = json.JSONDecoder(object_hook=_decode)


def _next_event(handle: int) -> Any:
    text = _library().ridgeless_next(handle, _WAIT_MILLISECONDS)
    if text is None:
        return None
    try:
        return _DECODER.decode(ctypes.string_at(text).decode())
    finally:
        _library().ridgeless_free(text)


def _callers_level() -> int:
    """Return the stacklevel of the first frame outside this package."""
    frame, level = inspect.currentframe(), 0
    while frame is not None and Path(frame.f_code.co_filename).parent == _PACKAGE:
        frame, level = frame.f_back, level + 1
    return level
