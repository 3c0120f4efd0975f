"""Linear models with far more features than samples, on a GPU or a CPU."""

from importlib.metadata import version as _version

from ._checks import expected_failed_checks
from ._classifier import Classifier, Logistic
from ._compare import compare
from ._engine import RidgelessWarning
from ._functions import Trial
from ._glasso import GraphicalLasso
from ._load import load
from ._regressors import Huber, Interpolator, Lasso, Ridge
from ._sweeps import Simulation, SweepResult, simulate, sweep, theory

__version__ = _version("ridgeless")

__all__ = [
    "Classifier",
    "GraphicalLasso",
    "Huber",
    "Interpolator",
    "Lasso",
    "Logistic",
    "Ridge",
    "RidgelessWarning",
    "Simulation",
    "SweepResult",
    "Trial",
    "compare",
    "expected_failed_checks",
    "load",
    "simulate",
    "sweep",
    "theory",
]
