"""One trial of the sweep cell that `ridgeless bench --ops cell` times, for any array library.

The covariance is `exponential`, the prior is the identity, and r² = σ² = 1. Like
ridgeless, it draws X panel by panel, sums three Gram matrices, and takes the exact
risks of four estimators from them.
"""

import argparse
import json
import statistics
from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

import timing

Array = Any  # of the library in use


class Library(Protocol):
    """What the cell needs. A symmetric matrix may be stored as one triangle."""

    name: str
    device: str
    panel_size: int  # values drawn at once

    def from_host(self, values: NDArray[np.float64]) -> Array: ...
    def draw(self, rows: int, n: int) -> Array: ...
    def zeros(self, n: int) -> Array: ...
    def identity(self, n: int) -> Array: ...
    def inverse(self, k: Array) -> Array: ...
    def square(self, k: Array) -> Array: ...

    def add_gram(self, k: Array, panel: Array) -> None:
        """Add panelᵀ·panel to k."""

    def inner(self, a: Array, b: Array) -> Array:
        """Return tr(a·b) on the host: a number, or one for each trial of a batch."""


def spectrum(d: int) -> NDArray[np.float64]:
    return -np.log1p(-np.arange(1, d + 1) / (d + 1))


def risks(
    library: Library, n: int, eigenvalues: NDArray[np.float64], panels: Iterable[Array]
) -> dict[str, Array]:
    """Return the risks for X = Z·√Σ. It overwrites the panels, which are rows of Zᵀ."""
    d = len(eigenvalues)
    roots = library.from_host(np.sqrt(eigenvalues)[:, None])
    k_inverse, k_identity, k_sigma = library.zeros(n), library.zeros(n), library.zeros(n)
    first = 0
    for panel in panels:
        end = first + panel.shape[-2]
        library.add_gram(k_inverse, panel)
        for k in (k_identity, k_sigma):
            panel *= roots[first:end]
            library.add_gram(k, panel)
        first = end

    h, b = library.inverse(k_inverse), library.inverse(k_identity)
    identity, inner = library.identity(n), library.inner
    g = library.inverse(identity + k_identity / d)
    zero_risk, trace_h = 1 + float(eigenvalues.mean()), inner(h, identity)
    return {
        "min-norm": zero_risk - inner(b, k_sigma) / d + inner(library.square(b), k_sigma),
        "min-variance": zero_risk - inner(h, k_identity) / d + trace_h,
        "optimal": zero_risk - inner(g, k_sigma) / d**2 + inner(h, g),
        "best-possible": 1 + trace_h,
    }


def trial(library: Library, n: int, eigenvalues: NDArray[np.float64]) -> dict[str, Array]:
    rows, d = max(library.panel_size // n, 1), len(eigenvalues)
    panels = (library.draw(min(rows, d - j), n) for j in range(0, d, rows))
    return risks(library, n, eigenvalues, panels)


def check(library: Library) -> None:
    """Compare the library's risks on a small X with those of the estimators' own matrices."""
    n, d = 12, 40
    sigma = spectrum(d)[:, None]
    z = np.random.default_rng(0).standard_normal((d, n))
    x = (z * np.sqrt(sigma)).T
    least_variance = np.linalg.pinv(z.T) / np.sqrt(sigma)
    g = np.linalg.inv(np.eye(n) + x @ x.T / d)

    def variance(q: Array) -> float:
        return float(np.sum(sigma * q**2))

    def risk(q: Array) -> float:
        return 1 + variance(q @ x - np.eye(d)) / d + variance(q)

    wanted = {
        "min-norm": risk(np.linalg.pinv(x)),
        "min-variance": risk(least_variance),
        "optimal": risk((x.T / d + least_variance) @ g),
        "best-possible": 1 + variance(least_variance),
    }
    got = risks(library, n, spectrum(d), [library.from_host(part) for part in np.split(z, [25])])
    for name, value in wanted.items():
        np.testing.assert_allclose(got[name], value, rtol=1e-10, err_msg=f"{library.name}, {name}")


def parser() -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description="Time a sweep cell, and print JSON as bench does.")
    flags.add_argument("n", type=int)
    flags.add_argument("d", type=int, nargs="+", help="each above n")
    flags.add_argument("--runs", type=int, default=3)
    return flags


def report(library: Library, arguments: argparse.Namespace, op: str = "cell") -> None:
    check(library)
    results = []
    for d in arguments.d:
        times = measure(library, arguments.n, d, arguments.runs)
        work = {"backend": library.name, "op": op, "n": arguments.n, "d": d}
        results.append(work | {"seconds": statistics.median(times), "spread": timing.spread(times)})
    print(json.dumps({"machine": {"gpus": [library.device]}, "results": results}))


def measure(library: Library, n: int, d: int, runs: int) -> list[float]:
    trial(library, n, spectrum(d))  # warms up
    return [timing.seconds(lambda: trial(library, n, spectrum(d))) for _ in range(runs)]
