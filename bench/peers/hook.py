"""A sweep of one's own function, against the same loop in NumPy."""

import tempfile
from collections.abc import Callable, Iterator

import numpy as np
import ridgeless
from scipy.linalg import solve

import timing
from cell import Array
from contest import Contest

N, D, TRIALS = 200, 400, 1000


def ridge_weights(x: Array, y: Array) -> Array:
    return solve(x @ x.T + N * np.eye(N), y, assume_a="pos") @ x


def ridge_map(x: Array, y: Array) -> Array:
    return solve(x @ x.T + N * np.eye(N), x, assume_a="pos").T


def loop(function: Callable[[Array, Array], Array]) -> float:
    """Return the mean risk: the realized one of weights, or the expected one of a map."""
    generator, total = np.random.default_rng(1), 0.0
    for _ in range(TRIALS):
        x, w = generator.standard_normal((N, D)), generator.standard_normal(D) / np.sqrt(D)
        found = function(x, x @ w + generator.standard_normal(N))
        if found.ndim == 1:
            total += 1 + np.sum((found - w) ** 2)
        else:
            inner = found.T @ found
            gain = 2 * np.sum(found.T * x) - np.sum(inner * (x @ x.T))
            total += 2 - gain / D + np.trace(inner)
    return total / TRIALS


def contest(function: Callable[[Array, Array], Array]) -> Contest:
    """Our time includes the store, the tables and the plots."""
    risks = {}

    def ours() -> None:
        spec = {"n": N, "d": D, "repeats": TRIALS, "estimators": []}
        with tempfile.TemporaryDirectory() as out:
            result = ridgeless.sweep(spec, out, {"own": function}, backend="cpu", progress=False)
        risks["ours"] = result.summary["risk"][0]

    def theirs() -> None:
        risks["theirs"] = loop(function)

    def compare_answers() -> str:
        np.testing.assert_allclose(risks["ours"], risks["theirs"], rtol=0.02)
        return "risks {ours:.3f} and {theirs:.3f}".format(**risks)

    work = f"own {function.__name__}, {N} × {D}"
    return Contest(
        work, "NumPy", lambda: timing.seconds(ours), lambda: timing.seconds(theirs), compare_answers
    )


def functions() -> Iterator[Contest]:
    yield contest(ridge_weights)
    yield contest(ridge_map)
