"""The linear models of numbers."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from . import _columns, _data, _engine, _names
from ._columns import Data
from ._linear import LinearModel


class Regressor(RegressorMixin, LinearModel):
    """What the models of numbers share."""

    def predict(self, X: Data, *, covariates: Data = None) -> NDArray[np.float64]:
        """Return a prediction for each row of X, in the shape that y had."""
        scores = self._score_at_once(X) if covariates is None else None
        return self._like_y(self._predict(X, covariates)["scores"] if scores is None else scores)

    def predict_interval(
        self, X: Data, level: float = 0.9, *, covariates: Data = None
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the ends of intervals that hold the true values with the probability `level`.

        Both are NaN for a row far outside the fitted samples, which a warning names.
        """
        result = self._predict(X, covariates, level=level)
        return self._like_y(result["low"]), self._like_y(result["high"])

    def score(
        self, X: Data, y: Data, sample_weight: Data = None, *, covariates: Data = None
    ) -> float:
        """Return R², averaged over the targets. A data frame's targets are found by name."""
        _names.check_rows(X=X, y=y, sample_weight=sample_weight, covariates=covariates)
        predictions = self.predict(X, covariates=covariates)
        targets = _columns.columns(y, "y")
        by_name = {target.name: target for target in targets}
        fitted = [target["name"] for target in self._report["targets"]]
        named_once = _columns.is_frame(y) and len(by_name) == len(targets)
        if named_once and by_name.keys() >= set(fitted):
            targets = [by_name[name] for name in fitted]
        values = [_data.numbers(target)["values"] for target in targets]
        if sample_weight is None and len(values) == 1 and values[0].shape == predictions.shape:
            # scikit-learn's checks would outlast a small fit, and matter only if R² is undefined.
            errors, centered = values[0] - predictions, values[0] - values[0].mean()
            missed, spread = float(errors @ errors), float(centered @ centered)
            if spread > 0 and math.isfinite(missed + spread):
                return 1 - missed / spread
        truth = np.column_stack(values)
        return float(r2_score(truth, predictions, sample_weight=_data.weights(sample_weight)))

    @property
    def held_out_(self) -> NDArray[np.float64]:
        """Each sample's prediction when it is left out; NaN where it has none."""
        return self._like_y(self._held_out_predictions()["scores"])

    @property
    def loo_rmse_(self) -> Any:
        """The RMSE of each target, with each sample or its group left out in turn."""
        return self._reported("loo_rmse")

    @property
    def variance_explained_(self) -> Any:
        """The share of each target's variance that the features explain, by REML.

        It is NaN unless ridge tuned its penalty.
        """
        return self._reported("variance_explained")

    def _score_at_once(self, X: Data) -> NDArray[np.float64] | None:
        """Return the scores of a plain array, unless a parameter has a say in them."""
        in_c_order = self._is_plain(X) and X.flags.c_contiguous and X.flags.aligned
        has_defaults = self.missing is None and self._may_use_one_core()
        if not (in_c_order and has_defaults and self.__sklearn_is_fitted__()):
            return None
        model = self._model  # which keeps its handle alive, should another thread fit meanwhile
        return _engine.score_at_once(model.opened["handle"], X, model.opened["columns"])

    def _like_y(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        return scores if self._has_target_axis else scores[:, 0]

    def _add_targets(self, request: dict[str, Any], y: Data) -> None:
        request["targets"] = [_data.numbers(column) for column in _columns.columns(y, "y")]

    def _learn_targets(self, y: Data) -> None:
        several = len(self._report["targets"]) > 1
        self._has_target_axis = several or np.asarray(y).ndim == 2

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


@dataclass(eq=False, repr=False)
class Ridge(Regressor):
    """Ridge regression, which minimises ‖y − Xw‖²/n + λ‖w‖².

    Parameters
    ----------
    penalty : float, optional
        λ, which is scikit-learn's alpha/n. None tunes it for each target by leave-one-out.
    method : str
        "ridge", or another regression that shrinks: `ridgeless help fit` lists them. "bayes"
        shrinks in the metric of `prior`, and takes `snr` in place of `penalty`.
    """

    penalty: float | None = None
    _: KW_ONLY
    method: str = "ridge"


@dataclass(eq=False, repr=False)
class Lasso(Regressor):
    """The lasso and the elastic net, which minimise ‖y − Xw‖²/2n + λ[ρ‖w‖₁ + (1 − ρ)‖w‖²/2].

    Parameters
    ----------
    penalty : float, optional
        λ, which is scikit-learn's alpha. None tunes it for each target on 10 folds.
    l1_ratio : float, optional
        ρ, above 0 and at most 1. None is 1, the lasso.
    """

    penalty: float | None = None
    _: KW_ONLY
    l1_ratio: float | None = None
    method: str = "lasso"


@dataclass(eq=False, repr=False)
class Interpolator(Regressor):
    """A regression that fits every sample exactly, or by least squares where none can.

    Parameters
    ----------
    method : str
        "min-norm", "min-bias", "min-variance", "optimal", "empirical", "empirical-prior" or
        "descent".
    """

    method: str = "min-norm"


@dataclass(eq=False, repr=False)
class Huber(Regressor):
    """Huber regression, for targets with outliers. It minimises the mean loss plus λ‖w‖²/2.

    Parameters
    ----------
    penalty : float, optional
        λ. None tunes it for each target by the held-out loss.
    threshold : float, optional
        The size of a residual, in the units of y, beyond which the loss is linear in place of
        r²/2. None chooses one that suits each target's held-out residuals.
    """

    penalty: float | None = None
    _: KW_ONLY
    threshold: float | None = None
    method: str = "huber"

    @property
    def threshold_(self) -> Any:
        """The threshold of each target, whether given or chosen."""
        return self._reported("threshold")
