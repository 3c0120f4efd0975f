"""Bagging moves the peak of double descent, and then flattens it."""

import numpy as np

import ridgeless


def bagged(
    X: np.ndarray, y: np.ndarray, trial: ridgeless.Trial, share: float, bags: int
) -> np.ndarray:
    """Return the map from y to the mean of min-norm fits, each to a random share of the rows."""
    n, d = X.shape
    Q = np.zeros((d, n))
    for _ in range(bags):
        rows = trial.rng.choice(n, round(share * n), replace=False)
        Q[:, rows] += np.linalg.pinv(X[rows]) / bags
    return Q


def limit(cell: dict[str, float], share: float, bags: int) -> float:
    n, d, rows = cell["n"], cell["d"], round(share * cell["n"])
    fitted = min(rows / d, 1)  # of each direction
    unexplained = cell["noise"] + cell["signal"] * (1 - fitted) ** 2
    of_one, of_all = (unexplained / (1 - d * fitted**2 / size) for size in (rows, n))
    return of_one / bags + (1 - 1 / bags) * of_all


spec = {
    "n": 100,
    "gamma": [0.2, 0.3, 0.4, 0.7, 0.85, 1.2, 1.5, 2, 3],
    "estimators": [],
    "bagged": {"share": 0.5, "bags": [1, 3, 10]},
    "plot": {"title": "Bagging halves of the rows", "ylim": [1, 6]},
}
result = ridgeless.sweep(spec, "results/bagging", {"bagged": bagged}, theories={"bagged": limit})
