"""Whole sweeps at everyday sizes, with one thread a side."""

import csv
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

import cell
import timing
from cell import Array
from cell_numpy import NumPy
from contest import Contest, Setup

FOUR_ESTIMATORS = """
estimators = ["min-norm", "min-variance", "optimal", "best-possible"]
covariance = "exponential"
"""
RIDGE = """
estimators = ["min-norm", "ridge"]
ridge.lambda = [0.01, 0.1, 1]
covariance = "exponential"
"""
ISOTROPIC = 'estimators = ["min-norm"]'


def sweep(setup: Setup, n: int, d: int, repeats: int, settings: str) -> float:
    """Return the seconds of the whole command, with its store, tables and plots."""
    path, out = setup.folder / "trials.toml", setup.folder / "trials"
    path.write_text(f"n = {n}\nd = {d}\nrepeats = {repeats}\n{settings}")
    shutil.rmtree(out, ignore_errors=True)
    return setup.whole_command("sweep", path, "--threads", 1, "--out", out)


def against_numpy(
    setup: Setup, n: int, d: int, repeats: int, settings: str, min_norm_risks: Callable[[], Array]
) -> Contest:
    risks: list[float] = []

    def theirs() -> float:
        with threadpool_limits(1):
            return timing.seconds(lambda: risks.extend(min_norm_risks()))

    def compare_answers() -> str:
        with (setup.folder / "trials" / "summary.csv").open() as file:
            first = next(csv.DictReader(file))
        ours, error = float(first["risk"]), float(first["risk_se"])
        np.testing.assert_allclose(ours, np.mean(risks), rtol=2e-3, atol=6 * error)
        return f"risks {ours:.3f} and {np.mean(risks):.3f}"

    work = f"{repeats} trials of {n} × {d}"
    return Contest(
        work, "NumPy", lambda: sweep(setup, n, d, repeats, settings), theirs, compare_answers
    )


def isotropic_risks(n: int, d: int, repeats: int) -> Array:
    """Return those of min-norm, from batches that stay in the cache."""
    batch, generator = 200, np.random.default_rng()
    x, traces = np.empty((batch, n, d)), []
    for _ in range(repeats // batch):
        generator.standard_normal(out=x)
        traces.append(np.linalg.inv(x @ x.swapaxes(1, 2)).trace(axis1=1, axis2=2))
    return 2 - n / d + np.concatenate(traces)


def small(setup: Setup) -> Iterator[Contest]:
    """The peer neither saves nor plots. At n = 50 its loop over LAPACK beats a batch."""
    library = NumPy()
    cell.check(library)

    def in_a_loop() -> Array:
        eigenvalues = cell.spectrum(100)
        return [cell.trial(library, 50, eigenvalues)["min-norm"] for _ in range(5000)]

    yield against_numpy(setup, 50, 100, 5000, FOUR_ESTIMATORS, in_a_loop)
    yield against_numpy(setup, 20, 40, 10000, ISOTROPIC, lambda: isotropic_risks(20, 40, 10000))


def everyday(setup: Setup) -> Iterator[Contest]:
    """NumPy's time does not depend on the spectrum, except that Σ = I needs one Gram matrix."""
    n, d, repeats = 2000, 8000, 5
    library = NumPy()
    cell.check(library)
    halves = np.repeat([1, 0.01], d // 2)
    stepped = FOUR_ESTIMATORS.replace("exponential", "strong-weak:strong=1,weak=0.01")

    def loop(n: int, eigenvalues: Array, repeats: int) -> Callable[[], Array]:
        return lambda: [cell.trial(library, n, eigenvalues)["min-norm"] for _ in range(repeats)]

    def isotropic() -> float:
        gram = library.zeros(n)
        for _ in range(2):
            library.add_gram(gram, library.draw(d // 2, n))
        return 2 - n / d + float(library.inverse(gram).trace())

    for name, settings, risks in [
        ("smooth", FOUR_ESTIMATORS, loop(n, cell.spectrum(d), repeats)),
        ("stepped", stepped, loop(n, halves, repeats)),
        ("isotropic", ISOTROPIC, lambda: [isotropic() for _ in range(repeats)]),
    ]:
        contest = against_numpy(setup, n, d, repeats, settings, risks)
        yield replace(contest, work=f"{n} × {d}, {name}")
    yield against_numpy(setup, 200, 400, 500, FOUR_ESTIMATORS, loop(200, cell.spectrum(400), 500))


def columns(setup: Setup) -> Iterator[Contest]:
    """The peer is ridgeless itself, without the column."""

    def contest(column: str, name: str, settings: str) -> Contest:
        return Contest(
            f"{column}, 1000 × 4000, {name}",
            "without it",
            lambda: sweep(setup, 1000, 4000, 10, f'{settings}\ncolumns = ["{column}"]'),
            lambda: sweep(setup, 1000, 4000, 10, settings),
        )

    yield contest("norm", "ridge", RIDGE)
    yield contest("norm", "four", FOUR_ESTIMATORS)
    yield contest("train_error", "four", FOUR_ESTIMATORS)


def noise(setup: Setup) -> Iterator[Contest]:
    """The peer is ridgeless itself, at one level. `optimal` needs an inverse for each level."""
    ten_levels = "\nnoise = { from = 0.1, to = 10, steps = 10, log = true }"

    def contest(name: str, d: int, repeats: int, settings: str) -> Contest:
        return Contest(
            f"10 noises, 1000 × {d}, {name}",
            "1 noise",
            lambda: sweep(setup, 1000, d, repeats, settings + ten_levels),
            lambda: sweep(setup, 1000, d, repeats, settings),
        )

    yield contest("ridge", 4000, 4, RIDGE)
    yield contest("four", 4000, 4, FOUR_ESTIMATORS)
    yield contest("direct", 60000, 1, FOUR_ESTIMATORS + 'sampler = "direct"')
