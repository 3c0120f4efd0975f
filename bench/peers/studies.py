"""Targets with gaps, and a penalty for each band of features."""

from collections.abc import Iterator

import numpy as np

import timing
from cell import Array
from contest import Contest, Setup


def gaps(setup: Setup) -> Iterator[Contest]:
    """100 targets with 10 patterns of gaps, beside the same without gaps."""
    n, d, targets, patterns = 300, 100000, 100, 10
    generator = np.random.default_rng(1)
    x = generator.standard_normal((n, d))
    y = x[:, :targets] + generator.standard_normal((n, targets))
    measured = generator.random((patterns, n)) > 0.2
    names = "X.npy", "whole.npy", "gaps.npy", "ours.npz"
    features, whole, with_gaps, model = (setup.folder / name for name in names)
    np.save(features, x)
    np.save(whole, y)
    np.save(with_gaps, np.where(np.tile(measured.T, targets // patterns), y, np.nan))

    def ours() -> float:
        return setup.whole_command("fit", features, "--y", with_gaps, "--out", model)

    def without_gaps() -> float:
        return setup.whole_command("fit", features, "--y", whole, "--out", model)

    yield Contest(f"10 patterns of gaps, {n} × {d}", "no gaps", ours, without_gaps)


def random_search(x: Array, y: Array, bands: list[slice], draws: int = 100) -> tuple[Array, Array]:
    """The method of himalaya's MultipleKernelRidgeCV, in NumPy.

    It draws the bands' shares from a Dirichlet distribution. For each draw, an
    eigendecomposition in each of 5 folds scores 17 penalties for all targets at once.
    """
    generator = np.random.default_rng(0)
    means, offsets = x.mean(axis=0), y.mean(axis=0)
    x, y = x - means, y - offsets
    kernels = np.stack([x[:, band] @ x[:, band].T for band in bands])
    penalties = np.logspace(-2, 6, 17)
    folds = np.arange(len(x)) % 5
    least = np.full(y.shape[1], np.inf)
    best_shares, best_penalties = np.zeros((y.shape[1], len(bands))), np.zeros(y.shape[1])
    for draw in range(draws):
        shares = generator.dirichlet(np.full(len(bands), (0.1, 1.0)[draw % 2]))
        kernel = np.tensordot(shares, kernels, 1)
        errors = np.zeros((len(penalties), y.shape[1]))
        for fold in range(5):
            out, kept = folds == fold, folds != fold
            values, vectors = np.linalg.eigh(kernel[np.ix_(kept, kept)])
            along, reach = vectors.T @ y[kept], kernel[np.ix_(out, kept)] @ vectors
            predicted = reach @ (along / (values[:, None] + penalties[:, None, None]))
            errors += ((predicted - y[out]) ** 2).sum(axis=1)
        better = errors.min(axis=0) < least
        least[better] = errors.min(axis=0)[better]
        best_shares[better], best_penalties[better] = (
            shares,
            penalties[errors.argmin(axis=0)][better],
        )
    weights = np.zeros((x.shape[1], y.shape[1]))
    for k, shares in enumerate(best_shares):
        system = np.tensordot(shares, kernels, 1) + best_penalties[k] * np.eye(len(x))
        dual = np.linalg.solve(system, y[:, k])
        for band, share in zip(bands, shares, strict=True):
            weights[band, k] = share * (dual @ x[:, band])
    return weights, offsets - means @ weights


def banded(setup: Setup, n: int, edges: list[int], targets: int, *options: str) -> Contest:
    """Each target draws on two of the bands. The errors are those of new samples."""
    fresh = 2000
    bands = [slice(first, end) for first, end in zip(edges, edges[1:], strict=False)]
    generator = np.random.default_rng(2)
    x = generator.standard_normal((n + fresh, edges[-1]))
    y = generator.standard_normal((n + fresh, targets))
    for k in range(targets):
        for band in (bands[0], bands[1 + k % (len(bands) - 1)]):
            width = band.stop - band.start
            y[:, k] += x[:, band] @ generator.standard_normal(width) / np.sqrt(width)
    names = "X.npy", "y.npy", "ours.npz", "theirs.npz"
    features, values, our_model, their_model = (setup.folder / name for name in names)
    np.save(features, x[:n])
    np.save(values, y[:n])
    flags = [*options, *(f"--band={band.start + 1}:{band.stop}" for band in bands)]

    def ours() -> float:
        return setup.whole_command("fit", features, "--y", values, "--out", our_model, *flags)

    def theirs() -> None:
        weights, intercept = random_search(np.load(features), np.load(values), bands)
        np.savez(their_model, weights=weights, intercept=intercept)

    def compare_answers() -> str:
        models = np.load(our_model), np.load(their_model)
        missed = (x[n:] @ model["weights"] + model["intercept"] - y[n:] for model in models)
        a, b = (float(np.sqrt(np.mean(residuals**2))) for residuals in missed)
        np.testing.assert_array_less(a, 1.01 * b, "the bands predict worse than the peer's")
        return f"RMSE {a:.3f} and {b:.3f}"

    work = " ".join([f"{len(bands)} bands, {n} × {edges[-1]} × {targets}", *options])
    return Contest(work, "NumPy", ours, lambda: timing.seconds(theirs), compare_answers, 3)


def bands(setup: Setup) -> Iterator[Contest]:
    edges = [0, 40, 240, 940, 2000]
    for targets in (1, 16):
        yield banded(setup, 400, edges, targets)
        yield banded(setup, 400, edges, targets, "--quick")
    yield banded(setup, 300, [0, 40, 200, 600], 100, "--quick")
