"""Everyday calls of the Python package, beside the same calls of scikit-learn."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import ridgeless
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

import timing
from contest import Contest
from fits import agreement


def memory_added(work: Callable[[], object]) -> int:
    """Return by how many MiB the work raises the resident size, at its peak."""

    def peak() -> int:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) >> 10

    Path("/proc/self/clear_refs").write_text("5")  # lowers the peak to the present size
    before = peak()
    work()
    return peak() - before


def timed(work: Callable[[], object], calls: int = 1) -> Callable[[], float]:
    return lambda: timing.seconds(lambda: [work() for _ in range(calls)]) / calls


def kernel_ridge(*, quick: bool) -> Contest:
    """KernelRidge has no intercept, and no held-out error."""
    n, d, gamma, penalty = 2500, 50, 0.01, 1e-4
    generator = np.random.default_rng(1)
    x, new = generator.standard_normal((n, d)), generator.standard_normal((100, d))
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + 0.3 * generator.standard_normal(n)
    kernel = f"rbf:gamma={gamma}"
    ours = ridgeless.Ridge(penalty, kernel=kernel, fit_intercept=False, quick=quick, backend="cpu")
    theirs = KernelRidge(alpha=n * penalty, kernel="rbf", gamma=gamma)
    fits = partial(ours.fit, x, y), partial(theirs.fit, x, y)

    def compare_answers() -> str:
        np.testing.assert_allclose(ours.predict(new), theirs.predict(new), atol=1e-9)
        return f"{memory_added(fits[0])} and {memory_added(fits[1])} MiB"

    work = f"kernel ridge, {n} × {d}" + (", quick" if quick else "")
    return Contest(work, "KernelRidge", timed(fits[0]), timed(fits[1]), compare_answers)


def tall() -> Contest:
    n, d, targets, penalty = 20000, 700, 40, 1e-3
    generator = np.random.default_rng(1)
    x = generator.standard_normal((n, d))
    y = x @ generator.standard_normal((d, targets)) + generator.standard_normal((n, targets))
    ours, theirs = ridgeless.Ridge(penalty, quick=True, backend="cpu"), Ridge(n * penalty)
    return Contest(
        f"{n} × {d}, {targets} of y, quick",
        "Ridge",
        timed(partial(ours.fit, x, y)),
        timed(partial(theirs.fit, x, y)),
        lambda: agreement(ours.coef_, theirs.coef_, 1e-10),
    )


def grid_search() -> Contest:
    """The rows are smooth curves, as spectra are, so the small penalties are badly conditioned."""
    n, d, folds, penalties = 215, 100, 5, np.logspace(-6, 1, 8)
    generator = np.random.default_rng(1)
    x = 3 + generator.standard_normal((n, d)).cumsum(axis=1).cumsum(axis=1) / 500
    y = 30 * (x[:, 40] - x[:, 50]) + generator.standard_normal(n)
    ours = GridSearchCV(ridgeless.Ridge(quick=True, backend="cpu"), {"penalty": penalties})
    theirs = GridSearchCV(Ridge(), {"alpha": (n - n // folds) * penalties})

    def compare_answers() -> str:
        scores = (search.cv_results_["mean_test_score"] for search in (ours, theirs))
        np.testing.assert_allclose(next(scores), next(scores), atol=1e-7)
        return "the same scores"

    fits = timed(partial(ours.fit, x, y)), timed(partial(theirs.fit, x, y))
    return Contest(f"GridSearchCV, {n} × {d}, quick", "Ridge", *fits, compare_answers)


def predict_one_row() -> Contest:
    n, d, calls = 100, 100000, 200
    generator = np.random.default_rng(1)
    x, y = generator.standard_normal((n, d)), generator.standard_normal(n)
    row = generator.standard_normal((1, d))
    ours, theirs = ridgeless.Ridge(1.0, backend="cpu").fit(x, y), Ridge(n).fit(x, y)

    def compare_answers() -> str:
        np.testing.assert_allclose(ours.predict(row), theirs.predict(row), atol=1e-10)
        return "the same prediction"

    sides = timed(partial(ours.predict, row), calls), timed(partial(theirs.predict, row), calls)
    return Contest(f"predict, 1 × {d}", "Ridge", *sides, compare_answers)


def contests() -> Iterator[Contest]:
    yield kernel_ridge(quick=False)
    yield kernel_ridge(quick=True)
    yield tall()
    yield grid_search()
    yield predict_one_row()
