"""Self-distillation repairs a ridge fit whose penalty is too small or too large."""

import numpy as np

import ridgeless


def distilled(X: np.ndarray, y: np.ndarray, penalty: float, imitation: float) -> np.ndarray:
    """Return the map of ridge, fitted again to a mixture of y and its own predictions."""
    n = len(X)
    teacher = np.linalg.solve(X @ X.T + n * penalty * np.eye(n), X).T
    return teacher @ ((1 - imitation) * np.eye(n) + imitation * X @ teacher)


def limit(cell: dict[str, float], penalty: float, imitation: float) -> dict[str, float]:
    """Integrate over the Marchenko-Pastur law of the nonzero eigenvalues of XᵀX/n."""
    gamma, angles = cell["d"] / cell["n"], (np.arange(500) + 0.5) * np.pi / 500
    values = 1 + gamma + 2 * np.sqrt(gamma) * np.cos(angles)
    masses = 2 * np.sin(angles) ** 2 / values / len(angles)
    ridge = values / (values + penalty)
    fitted = (1 - imitation) * ridge + imitation * ridge**2
    bias = cell["signal"] * (1 - masses @ (1 - (1 - fitted) ** 2))
    variance = cell["noise"] * gamma * masses @ (fitted**2 / values)
    return {"risk": cell["noise"] + bias + variance, "bias": bias, "variance": variance}


spec = {
    "n": 100,
    "gamma": 1.5,
    "estimators": [],
    "distilled": {"penalty": [0.3, 1.5, 6], "imitation": {"from": -2, "to": 2, "steps": 9}},
    "plot": {"title": "Self-distillation", "ylim": [1.6, 2.4]},
}
estimators, theories = {"distilled": distilled}, {"distilled": limit}
result = ridgeless.sweep(spec, "results/distillation", estimators, theories=theories)
