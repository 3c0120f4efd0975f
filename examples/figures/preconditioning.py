"""Interpolating in the metric Σ^-power trades bias for variance, so noise decides the power."""

import numpy as np
from scipy.optimize import brentq

import ridgeless


def preconditioned(X: np.ndarray, y: np.ndarray, trial: ridgeless.Trial, power: float) -> dict:
    scaled = X * np.diag(trial.covariance) ** -power  # Σ is diagonal here
    Q = np.linalg.solve(scaled @ X.T, scaled).T
    w = Q @ y
    return {"weights": Q, "cosine": w @ trial.w / np.linalg.norm(w) / np.linalg.norm(trial.w)}


def limit(cell: dict[str, float], power: float) -> float:
    variances = np.array([cell["covariance.strong"], cell["covariance.weak"]])
    seen, half = variances ** (1 - power), cell["d"] / 2
    kappa = brentq(lambda kappa: half * np.sum(seen / (seen + kappa)) - cell["n"], 0, 1e6)
    fitted = seen / (seen + kappa)
    missed = cell["signal"] * np.mean(variances * (1 - fitted) ** 2)
    return (cell["noise"] + missed) / (1 - half * np.sum(fitted**2) / cell["n"])


spec = {
    "n": 100,
    "d": 240,
    "noise": [0.03, 0.1, 0.3],
    "covariance": "strong-weak:weak=0.02",
    "estimators": [],
    "preconditioned.power": {"from": 0, "to": 1.5, "steps": 7},
    "plot.title": "Preconditioned interpolation",
}
estimators, theories = {"preconditioned": preconditioned}, {"preconditioned": limit}
result = ridgeless.sweep(spec, "results/preconditioning", estimators, theories=theories)
