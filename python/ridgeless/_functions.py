"""Estimators and theories of the user's own, which a sweep calls."""

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from ._engine import Message

Array = NDArray[np.float64]
Function = Callable[..., Any]


class Trial:
    """The truth behind one draw. It is valid until your function returns."""

    def __init__(self, drawn: Message, cell: Message, covariance: Callable[[], Array]) -> None:
        self.w: Array = drawn["w"]
        """The true weights, or the mixture's center."""
        self.noise: float = drawn["noise"]
        """The variance of the noise in y."""
        self.cell = dict(cell)
        """The settings, under their dotted keys."""
        self._seed: int = drawn["seed"]
        self._covariance = covariance

    @property
    def covariance(self) -> Array:
        """The d × d covariance of the features, for reading only."""
        return self._covariance()

    @cached_property
    def rng(self) -> np.random.Generator:
        """Random numbers that the sweep's seed and the draw decide."""
        return np.random.default_rng(self._seed)


class Functions:
    """Replies to the engine's questions about a sweep's estimators and their theories."""

    def __init__(self, estimators: Mapping[str, Any], theories: Mapping[str, Function]) -> None:
        if not isinstance(estimators, Mapping) or not all(map(_is_usable, estimators.values())):
            raise ValueError(
                "estimators must be a dict of functions or scikit-learn estimators; "
                'built-in ones go in the spec, or in settings={"estimators": [...]}'
            )
        self.fits = {name: _Caller(_as_function(given), 2) for name, given in estimators.items()}
        self.check_names("theories", theories)
        self.theories = {name: _Caller(theory, 1) for name, theory in theories.items()}
        self.last_covariance: tuple[Message, Array] | None = None
        self.trial: Message | None = None

    def check_names(self, parameter: str, given: object) -> None:
        if not isinstance(given, Mapping) or not given.keys() <= self.fits.keys():
            raise ValueError(f"{parameter} must be a dict with keys among {list(self.fits)}")

    def declare(self, versions: Mapping[str, str | int]) -> list[Message]:
        """Return what the engine must know of the functions."""
        self.check_names("versions", versions)
        return [
            {
                "name": name,
                "version": "" if versions.get(name) is None else str(versions[name]),
                "has_theory": name in self.theories,
            }
            for name in self.fits
        ]

    def __call__(self, question: Message, ask: Callable[[Message], Any]) -> Message:
        if "trial" not in question:
            return self.limit(question)
        name, cell, options = question["name"], question["cell"], question["options"]
        self.check_options(name, options)
        self.trial = drawn = question["trial"]
        trial = Trial(drawn, cell, lambda: self.covariance(drawn, cell, ask))
        try:
            answer = self.fits[name]((drawn["X"], drawn["y"]), options, trial=trial)
        except Exception as error:
            place = {"n": cell["n"], "d": cell["d"]} | options
            error.add_note(f"in the estimator {name!r}, at {place}")
            raise
        finally:
            self.trial = None
        return _reply(name, answer, drawn["X"].shape)

    def check_options(self, name: str, options: Message) -> None:
        callers = [self.fits[name], *([self.theories[name]] if name in self.theories else [])]
        for option in options:
            if not any(caller.takes(option) for caller in callers):
                raise ValueError(f"{name}.{option} is set, but {name!r} has no such parameter")

    def covariance(self, drawn: Message, cell: Message, ask: Callable[[Message], Any]) -> Array:
        """Return Σ, which the engine sends only once for the trials of a cell."""
        if drawn is not self.trial:
            raise RuntimeError("trial.covariance can be read only until the function returns")
        if self.last_covariance is None or self.last_covariance[0] != cell:
            sigma = ask({"wants_covariance": True})["covariance"]
            sigma.flags.writeable = False
            self.last_covariance = cell, sigma
        return self.last_covariance[1]

    def limit(self, question: Message) -> Message:
        """A plot also asks between the cells, where a theory may have no value, so none raises."""
        try:
            limit = self.theories[question["name"]]((question["cell"],), question["options"])
            parts = limit if isinstance(limit, Mapping) else {"risk": limit}
            values = parts["risk"], parts.get("bias", np.nan), parts.get("variance", np.nan)
            return {"values": np.array(values, np.float64)}
        except Exception as error:
            return {"error": repr(error)}


class _Caller:
    """Calls a function with its leading arguments, and with those keywords that it names."""

    def __init__(self, function: Function, leading: int) -> None:
        self.function = function
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except ValueError:  # some built-in functions have no signature
            parameters = []
        self.names = {parameter.name for parameter in parameters[leading:]}
        self.takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)

    def takes(self, option: str) -> bool:
        return self.takes_any or option in self.names

    def __call__(self, arguments: tuple[Any, ...], options: Message, **extras: object) -> Any:
        keywords = {name: value for name, value in extras.items() if name in self.names}
        keywords |= {name: value for name, value in options.items() if self.takes(name)}
        return self.function(*arguments, **keywords)


def _is_usable(given: object) -> bool:
    return callable(given) or hasattr(given, "get_params")


def _as_function(given: Any) -> Function:
    """Return a function as it is, and a scikit-learn estimator as the function that fits it."""
    if callable(given) and not hasattr(given, "get_params"):
        return given  # type: ignore[no-any-return]
    if isinstance(given, type):
        raise ValueError(f"give an instance, as in {given.__name__}(), and not the class")
    parameters = given.get_params()
    # The models of a sweep have no intercept, and neither has any estimator in one.
    intercepts = {name: False for name in parameters if name.endswith("fit_intercept")}
    unseeded = [
        name for name in parameters if name.endswith("random_state") and parameters[name] is None
    ]

    def fit(X: Array, y: Array, trial: Trial, **options: object) -> Any:
        seeds = {name: trial.rng.integers(2**32) for name in unseeded}
        model = clone(given).set_params(**intercepts | seeds | options).fit(X, y)
        model = getattr(model, "best_estimator_", model)
        if not hasattr(model, "coef_") or np.any(getattr(model, "intercept_", 0)):
            raise ValueError(f"{model!r} must be linear: it needs coef_, and no intercept")
        return model.coef_

    return fit


def _reply(name: str, answer: Any, shape: tuple[int, int]) -> Message:
    measures: dict[Any, Any] = dict(answer) if isinstance(answer, Mapping) else {"weights": answer}
    weights = measures.pop("weights", None)
    values, (n, d) = np.asarray(weights), shape
    is_map = values.shape == (d, n)  # also where n is 1
    are_weights = not is_map and values.size == d and values.squeeze().ndim <= 1
    if values.dtype.kind not in "fiub" or not (are_weights or is_map):
        raise ValueError(
            f"the estimator {name!r} must return {d} real weights, "
            f"not {type(weights).__name__} of shape {values.shape} and dtype {values.dtype}; "
            f'it may also return a {d} × {n} matrix, or a dict with either under "weights"'
        )
    for key, value in measures.items():
        if np.ndim(value) > 0 or np.asarray(value).dtype.kind not in "fiub":
            raise ValueError(f"the measure {key!r} of {name!r} must be a number, not {value!r}")
    order: Any = "F" if values.flags.f_contiguous else "C"  # which spares a copy
    return {
        "values": np.asarray(values.ravel() if are_weights else values, np.float64, order),
        "measures": {str(key): float(value) for key, value in measures.items()},
    }
