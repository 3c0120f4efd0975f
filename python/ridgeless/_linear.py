"""What the linear models share."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from . import _columns, _data, _engine, _levels, _names
from ._base import Computing
from ._columns import Data
from ._model import ModelFile

_IMPUTE = 'A model that is fitted with impute="mean" fills such cells.'
_COVARIATES = (
    "Give covariates=. For scikit-learn's searches and cross-validation, which pass a scorer "
    "only X, keep the covariates in X and name them in covariate_columns."
)


@dataclass(eq=False, repr=False, kw_only=True)
class LinearModel(Computing):
    """What the linear models share. Each field is an option of the engine's, by its name.

    Parameters
    ----------
    snr : float, optional
        The signal-to-noise ratio δ of "bayes", "optimal" and "empirical". None tunes it.
    covariance, prior : array, str or path, optional
        The covariance Σ of the features and Φ of the weights: a matrix, its diagonal, a file
        or a family such as "ar1:rho=0.5". Σ may be an estimate: "diagonal", "ledoit-wolf" or
        "glasso:alpha=0.25".
    kernel : str, optional
        "rbf", "laplace" or "polynomial", as in "rbf:gamma=0.1". A gamma that is not given is
        tuned. A kernel model has no `coef_`.
    bands : list of str, optional
        Patterns such as "snp*", or ranges "FIRST:LAST" that hold both ends. The features of
        each get a penalty of their own. Columns without names go by their numbers, from 0.
    covariate_columns : list of str, optional
        The columns of X, a data frame, that are covariates and not features. They go wherever
        X goes, so every splitter and scorer of scikit-learn works with them.
    levels : list of str, optional
        Columns of X that give a penalised indicator for each of their levels. A pattern such as
        "*" picks the text and categories among the columns that fit it, if there are any. It
        leaves out a column that names the samples.
    fit_intercept : bool
        Fit an intercept, which has no penalty.
    standardize : bool
        Divide each feature by its standard deviation. `coef_` stays in the data's units.
    impute : "mean", optional
        Fill NaN in X with the mean of its column.
    missing : number or list of numbers, optional
        The codes that stand for NaN in X, such as -9. By default a number that looks like one
        is refused. An empty list says that there is none.
    independent : bool
        Look for no repeated rows, relations or order in time when holding samples out.
    series : bool
        The rows are in time order, so stretches of them are held out.
    quick : bool
        Skip the held-out error unless the tuning gives it. Intervals and probabilities come
        from that error, and without it a label is that of the highest score.
    precision : "double" or "mixed"
        "mixed" multiplies in float32 where that hardly changes the answer.
    backend : str, optional
        "auto", "cpu", "cuda" or "cuda:N". By default $RIDGELESS_BACKEND, or "auto".
    threads : int, optional
        Of the CPU. By default $OMP_NUM_THREADS, or all.
    memory : int or str, optional
        The most to use beside the data, in bytes or as "8GiB". By default what is free.
    progress : bool
        Show the progress of a long call on the standard error.
    """

    snr: float | None = None
    covariance: Data = None
    prior: Data = None
    kernel: str | None = None
    bands: Sequence[str] | None = None
    covariate_columns: Sequence[str] | None = None
    levels: str | int | Sequence[str | int] | None = None
    fit_intercept: bool = True
    standardize: bool = False
    impute: str | None = None
    missing: float | Sequence[float] | None = None
    independent: bool = False
    series: bool = False
    quick: bool = False
    precision: str = "double"

    _identifiers = cast(Sequence[Any], ())  # the columns of X that `levels` left out; no field

    # Under scikit-learn's metadata routing, a model that is given covariates always needs them.
    __metadata_request__fit = {"covariates": True}
    __metadata_request__score = {"covariates": True}
    __metadata_request__predict = {"covariates": True}

    def __init_subclass__(cls, **arguments: Any) -> None:
        """End the docstring of each of our estimators with the shared parameters."""
        super().__init_subclass__(**arguments)
        if _is_ours(cls) and cls.__doc__ and LinearModel.__doc__:
            cls.__doc__ = cls.__doc__.rstrip() + LinearModel.__doc__.partition("-" * 10)[2]

    def fit(
        self,
        X: Data,
        y: Data,
        sample_weight: Data = None,
        *,
        covariates: Data = None,
        groups: Data = None,
        folds: Data = None,
    ) -> Self:
        """Fit the model, and find its held-out error, from outer folds where tuning can overfit.

        Parameters
        ----------
        y : array or DataFrame
            In a regression NaN is a gap: each target is fitted to the samples that have it.
        sample_weight : array, optional
            The weight of each sample, in the fit and in its errors.
        covariates : array or DataFrame, optional
            Columns of numbers, text or categories that are fitted without a penalty.
            Predictions need them too.
        groups : array, optional
            Samples that share a value are held out together.
        folds : array, optional
            The fold of each sample, in place of leaving one out at a time.
        """
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        _names.check_rows(
            X=X, y=y, sample_weight=sample_weight, covariates=covariates, groups=groups, folds=folds
        )
        X, covariates = _data.split_covariates(X, covariates, self.covariate_columns)
        X, levels, identifiers = _levels.split(X, self.levels)
        with self._all_or_nothing():
            self._identifiers = identifiers
            X = self._validate(X, reset=True, **_data.X_CHECKS)
            request = {
                **_data.options(self._options(), self._headings),
                **self._compute(),
                "sample_weight": _data.weights(sample_weight),
                "covariates": _data.covariates(covariates),
                "fold_labels": _data.labels("folds", folds),
                "X": _data.features(X),
                "levels": levels,
                "names": self._feature_names(),
                "groups": _data.labels("groups", groups),
            }
            self._add_targets(request, y)
            with _data.naming_gaps(X, imputes=self.impute is not None, advice=_IMPUTE):
                result = _engine.call("fit", request)
            self._model = ModelFile(result["model"], opened=result.get("opened"))
            self._report = result["report"]
            self._curves, self._held_out = result["curves"], result["held_out"]
            self._learn_targets(y)
        return self

    def save(self, path: _engine.FilePath) -> None:
        """Write the file that `ridgeless.load`, `ridgeless predict` and NumPy read.

        It replaces only another model.
        """
        check_is_fitted(self)
        _engine.call("save", {"path": path, "content": self._file_content()})

    @property
    def coef_(self) -> NDArray[np.float64]:
        """The weights, which are read-only.

        A regression's have the shape (d,), or (targets, d) if y had columns. A classifier's
        have (1, d) for two classes, and else (classes, d).
        """
        return np.asarray(self._coefficients("weights"))

    @property
    def coef_names_(self) -> NDArray[Any]:
        """The name of each weight of `coef_`. That of a level is COLUMN=LEVEL."""
        check_is_fitted(self)
        features = self._model.meta["features"]
        return np.array(features.get("names", range(features["count"])), dtype=object)

    @property
    def covariate_coef_(self) -> NDArray[np.float64]:
        """As `coef_`, for each covariate of numbers and each sorted level of the others."""
        return np.asarray(self._coefficients("covariate_weights"))

    @property
    def intercept_(self) -> Any:
        """The intercept of each row of `coef_`."""
        return self._coefficients("intercept")

    @property
    def penalty_(self) -> Any:
        """The λ of each target, whether given or tuned; NaN for a method that has none."""
        return self._reported("lambda")

    @property
    def snr_(self) -> Any:
        """The δ of each target, whether given or tuned; NaN for a method that has none."""
        return self._reported("snr")

    @property
    def tuned_(self) -> dict[str, Any]:
        """Any other setting that the method tunes, by its name, with its value for each target."""
        check_is_fitted(self)
        tuned = [target.get("tuned", {}) for target in self._report["targets"]]
        return {name: self._as_targets(np.array([t[name] for t in tuned])) for name in tuned[0]}

    @property
    def report_(self) -> pd.DataFrame:
        """A row for each target, with the measures of `ridgeless fit --json`.

        Its `attrs` describe the whole fit: the rank, the solver and the backend among them.
        """
        check_is_fitted(self)
        table = pd.DataFrame(self._report["targets"]).set_index("name").rename_axis("target")
        table = table.rename(columns={"lambda": "penalty"})
        table.attrs = {key: value for key, value in self._report.items() if key != "targets"}
        return table

    @property
    def curve_(self) -> pd.DataFrame:
        """The held-out RMSE of each target at each `value` that tuning tried.

        Logistic and Huber regression are tuned by their own `loss`, which is a further column.
        """
        check_is_fitted(self)
        rows = [
            (target["name"], *candidate)
            for target, curve in zip(self._report["targets"], self._curves, strict=False)
            for candidate in curve
        ]
        width = len(rows[0]) if rows else 3
        return pd.DataFrame(rows, columns=["target", "value", "rmse", "loss"][:width])

    def _file_content(self) -> NDArray[np.uint8]:
        return self._model.content

    def _options(self) -> dict[str, Any]:
        """Return those of our own parameters that are set, and none that a user's subclass adds."""
        ours = next(base for base in type(self).__mro__ if _is_ours(base))
        names = [name for name in vars(ours)["__dataclass_fields__"] if name != "covariate_columns"]
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def _add_targets(self, request: dict[str, Any], y: Data) -> None:
        """Complete a request with what to predict."""
        raise NotImplementedError

    def _learn_targets(self, y: Data) -> None:
        """Note in what form to predict: that of y, or if it is None that of the model's file."""
        raise NotImplementedError

    def _as_targets(self, values: NDArray[np.float64]) -> Any:
        """Drop the first axis, of the targets, unless y had one."""
        return values if self._has_target_axis else values[0]

    def _coefficients(self, name: str) -> Any:
        check_is_fitted(self)
        values = self._model.array(name).T
        return values if hasattr(self, "classes_") else self._as_targets(values)

    def _reported(self, measure: str) -> Any:
        check_is_fitted(self)
        values = np.array([target.get(measure, np.nan) for target in self._report["targets"]])
        infinite = values == sys.float_info.max  # which stands for it in JSON
        return self._as_targets(np.where(infinite, np.inf, values))

    def _held_out_predictions(self) -> Any:
        check_is_fitted(self)
        if self._held_out is None:
            raise AttributeError("this model has no held-out predictions")
        return self._held_out

    def _predict(self, X: Data, covariates: Data, **extras: object) -> Any:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)  # which raises, and is too slow for every call
        model = self._model  # which keeps its handle alive, should another thread fit meanwhile
        _names.check_rows(X=X, covariates=covariates)
        X, covariates = self._find_covariates(X, covariates)
        X = _columns.without(X, self._identifiers)
        X, levels = _levels.split_as_fitted(X, model.opened["sources"])
        X = self._validate(X, reset=False, **_data.X_CHECKS)
        request = {
            **self._compute(),
            **extras,
            "model": model.opened["handle"],
            "missing": _data.codes(self.missing),
            "levels": levels,
            "X": _data.features(X),
            "covariates": _data.covariates(covariates, model.covariates),
        }
        with _data.naming_gaps(X, imputes=self.impute is not None, advice=_IMPUTE):
            return _engine.call("predict", request)

    def _find_covariates(self, X: Data, covariates: Data) -> tuple[Data, Data]:
        """Return the features and the covariates of new samples. The latter may be among X."""
        needed = [term["name"] for term in self._model.covariates]
        if covariates is not None or not needed:
            return X, covariates
        features = self._feature_names() or []
        others = set(_columns.headings(X) or []).difference(features)
        if absent := [name for name in needed if name not in others]:
            raise ValueError(f"the model needs the covariate {absent[0]}. {_COVARIATES}")
        return _columns.split(X, needed)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.impute is not None
        return tags


def _is_ours(cls: type) -> bool:
    """Tell this package's classes from a user's subclasses."""
    return cls.__module__.startswith(f"{__package__}.")
