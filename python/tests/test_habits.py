"""What a Python programmer takes for granted."""

import multiprocessing
import os
import re
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import ridgeless
from ridgeless import Classifier, GraphicalLasso, Ridge, _engine

ENDLESS = {"n": 200, "d": 10**9, "sampler": "direct", "estimators": "min-norm"}


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8])
@pytest.mark.parametrize("order", ["C", "F"])
def test_the_engine_reads_x_in_place(
    X: np.ndarray, y: np.ndarray, dtype: Any, order: Any, monkeypatch: pytest.MonkeyPatch
) -> None:
    X, addresses, encode = np.array(9 * X, dtype, order=order), [], _engine._encode
    X.flags.writeable = False

    def spy(value: object) -> Any:
        encoded = encode(value)
        addresses.append(encoded["address"])
        return encoded

    monkeypatch.setattr(_engine, "_encode", spy)
    Ridge().fit(X, y).predict_interval(X)
    assert addresses.count(X.ctypes.data) == 2


def test_a_fit_takes_less_memory_than_a_copy_of_x() -> None:
    def peak() -> int:
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    X = np.random.default_rng(1).random((200, 200_000))
    Path("/proc/self/clear_refs").write_text("5")  # lowers the peak to the present size
    before = peak()
    Ridge(0.1).fit(X, X[:, 0])
    assert peak() - before < X.nbytes / 2


def test_ctrl_c_stops_a_long_call_that_shows_progress(
    capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    def interrupt_at_the_first_bar() -> None:  # it runs only if the GIL is released
        shown, deadline = "", time.monotonic() + 60
        while "0%" not in shown and time.monotonic() < deadline:
            time.sleep(0.05)
            shown += capsys.readouterr().err
        seen.append(shown)
        os.kill(os.getpid(), signal.SIGINT)

    seen: list[str] = []
    monkeypatch.setattr(os, "isatty", lambda _: True)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a runner may ignore it
    threading.Thread(target=interrupt_at_the_first_bar).start()
    with pytest.raises(KeyboardInterrupt):
        ridgeless.sweep(ENDLESS)
    signal.signal(signal.SIGINT, previous)
    assert "\rsweep [" in seen[0]


def test_threads_fit_side_by_side(X: np.ndarray, y: np.ndarray) -> None:
    with ThreadPoolExecutor(4) as pool:
        for weights in pool.map(lambda _: Ridge().fit(X, y).coef_, range(8)):
            assert_array_equal(weights, Ridge().fit(X, y).coef_)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_fork_after_first_use_gets_a_clear_error(X: np.ndarray, y: np.ndarray) -> None:
    model = Ridge().fit(X, y)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        error = pool.submit(model.predict, X).exception(timeout=60)
    assert isinstance(error, RuntimeError) and "forked after its first use" in str(error)


def test_a_panic_is_an_exception(X: np.ndarray, y: np.ndarray) -> None:
    with pytest.raises(RuntimeError, match="internal error"):
        _engine.call("fit", {})  # which has no X
    assert Ridge().fit(X, y).n_features_in_ == 80


def test_a_notice_is_a_warning_at_the_callers_line(X: np.ndarray, y: np.ndarray) -> None:
    X[3, 4] = np.nan
    with pytest.warns(ridgeless.RidgelessWarning, match="filled 1 missing value") as caught:
        Ridge(impute="mean").fit(X, y)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda X, y: Ridge(-1).fit(X, y), "penalty must be a finite number"),
        (lambda X, y: Ridge(np.nan).fit(X, y), "penalty must be a finite number"),
        (lambda X, y: Ridge("much").fit(X, y), "penalty must be a number"),
        (lambda X, y: Ridge(np.ones(2)).fit(X, y), "penalty must be a number"),
        (lambda X, y: Ridge(method="svm").fit(X, y), "use ridgeless.Classifier"),
        (lambda X, y: Ridge(backend="tpu").fit(X, y), "unknown backend"),
        (lambda X, y: Ridge(memory="lots").fit(X, y), "memory must be"),
        (lambda X, y: Ridge().fit(X * np.nan, y), 'X contains NaN.*impute="mean"'),
        (lambda X, y: Ridge().fit(X, y[1:]), "X has 30 rows"),
        (lambda X, y: Ridge().fit(X, y, groups=[None] * 30), "groups contains NaN"),
        (lambda X, y: Classifier("svm", penalty=1).fit(X, y > 2), "svm takes no penalty"),
        (lambda X, y: GraphicalLasso().fit(pd.DataFrame({"a": y, "b": 1.0})), "column b"),
        (lambda X, y: ridgeless.compare(X, y, colour=1), 'no option "colour"'),
        (lambda X, y: ridgeless.sweep("double-decent"), "double-descent"),
        (lambda X, y: ridgeless.sweep({"n": 5, "d": 9, "repeat": 2}), "repeats"),
        (lambda X, y: ridgeless.sweep({"n": None}), "the setting n"),
        (lambda X, y: ridgeless.sweep("descent", estimators=["ridge"]), "dict of functions"),
        (lambda X, y: ridgeless.load(__file__), "not a model"),
    ],
)
def test_bad_input_is_a_value_error(
    X: np.ndarray, y: np.ndarray, mistake: Callable[..., object], message: str
) -> None:
    with pytest.raises(ValueError, match=message):
        mistake(X, y)


def test_other_failures_have_their_own_exceptions(X: np.ndarray, y: np.ndarray) -> None:
    with pytest.raises(MemoryError):
        Ridge(memory=100).fit(X, y)
    with pytest.raises(FileNotFoundError):
        ridgeless.load("absent.npz")
    with pytest.raises(FileNotFoundError):
        Ridge().fit(X, y).save("absent/model.npz")
