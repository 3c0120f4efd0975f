"""The linear model of labels."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from . import _columns, _data, _names
from ._columns import Column, Data
from ._linear import LinearModel


@dataclass(eq=False, repr=False)
class Classifier(ClassifierMixin, LinearModel):
    """A linear classifier. More than two classes are each set against the rest.

    Parameters
    ----------
    method : str
        "svm", "average", "lda", "cluster", or any method of `Ridge` or `Interpolator`, which
        is fitted to ±1.
    penalty : float, optional
        The λ of "ridge". None tunes it by leave-one-out.
    cost : float, optional
        The C of a soft margin for "svm", as in `SVC`. None is the hard margin.
    class_weight : "balanced" or dict, optional
        Weigh all classes the same, or each label as the dict says.
    probability : bool
        Offer `predict_proba`, and needs no new fit. It is calibrated on the held-out scores,
        and `predict` gives its likeliest class.
    """

    method: str = "ridge"
    _: KW_ONLY
    penalty: float | None = None
    cost: float | None = None
    class_weight: str | Mapping[Any, float] | None = None
    probability: bool = False

    __metadata_request__predict_proba = {"covariates": True}
    __metadata_request__decision_function = {"covariates": True}

    def predict(self, X: Data, *, covariates: Data = None) -> NDArray[Any]:
        """Return the likeliest class of each row of X."""
        return self._as_classes(self._predict(X, covariates)["labels"])

    def _offers_probabilities(self) -> bool:
        if not self.probability:
            raise AttributeError("predict_proba needs probability=True")
        return True

    @available_if(_offers_probabilities)
    def predict_proba(self, X: Data, *, covariates: Data = None) -> NDArray[np.float64]:
        """Return the probability of each of `classes_`."""
        return np.asarray(self._predict(X, covariates, probabilities=True)["probabilities"])

    def decision_function(self, X: Data, *, covariates: Data = None) -> NDArray[np.float64]:
        """Return a value for each class, or for two classes that of `classes_[1]` alone.

        `predict` takes the largest, or goes by the sign. The values are the calibrated log-odds
        where those choose the label, and else the scores `X @ coef_.T + intercept_`.
        """
        values: NDArray[np.float64] = self._predict(X, covariates, decisions=True)["decisions"]
        return values[:, 0] if values.shape[1] == 1 else values

    def score(
        self, X: Data, y: Data, sample_weight: Data = None, *, covariates: Data = None
    ) -> float:
        """Return the share of the samples that get their own label."""
        _names.check_rows(X=X, y=y, sample_weight=sample_weight, covariates=covariates)
        labels, weights = self.predict(X, covariates=covariates), _data.weights(sample_weight)
        return float(accuracy_score(_columns.unmasked(y), labels, sample_weight=weights))

    @property
    def held_out_(self) -> NDArray[Any]:
        """Each sample's class when it is left out; None where it has none."""
        return self._as_classes(self._held_out_predictions()["labels"])

    @property
    def loo_error_(self) -> Any:
        """The share of mistakes, with each sample or its group left out in turn."""
        return self._reported("loo_error")

    def _as_classes(self, labels: list[str]) -> NDArray[Any]:
        places = pd.Index(self._class_names()).get_indexer(labels)
        classes: NDArray[Any] = self.classes_[places]
        if (places < 0).any():
            classes = classes.astype(object)
            classes[places < 0] = None
        return classes

    def _add_targets(self, request: dict[str, Any], y: Data) -> None:
        name = _columns.columns(y, "y")[0].name
        values = column_or_1d(np.asarray(_columns.unmasked(y)), warn=True)
        if pd.isna(values).any():
            raise ValueError(f"Input y contains NaN, at index {pd.isna(values).argmax()}.")
        target = _data.numbers_or_labels(Column(name, values))
        check_classification_targets(values)
        if "values" in target and np.abs(values).max(initial=0) > 2**53:
            raise ValueError("y has labels beyond 2**53: give them as strings")
        if "" in target.get("labels", []):
            raise ValueError("y has an empty label")
        request.update(targets=[target], classify=True)
        request.pop("probability", None)
        if isinstance(self.class_weight, Mapping):
            weights = compute_sample_weight(dict(request.pop("class_weight")), values)
            given = request["sample_weight"]
            request["sample_weight"] = _data.weights(weights if given is None else weights * given)

    def _learn_targets(self, y: Data) -> None:
        self._has_target_axis = False
        names = np.array(self._class_names())
        if y is None:
            saved = self._model.classes
            self.classes_ = _as_numbers_if_distinct(names) if saved is None else saved
            return
        labels = np.unique(np.asarray(y))  # which is the engine's order
        kind = np.float64 if labels.dtype.kind in "fiu" else str
        fitted = np.isin(labels.astype(kind), names.astype(kind))  # some may have no weight
        self.classes_ = labels[fitted]

    def _file_content(self) -> NDArray[np.uint8]:
        return self._model.with_classes(self.classes_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self.method == "cluster"  # the labels only name its sides
        return tags

    def _class_names(self) -> Any:
        return self._report["targets"][0]["classes"]


@dataclass(eq=False, repr=False)
class Logistic(Classifier):
    """Logistic regression, which minimises the mean log loss plus λ‖w‖²/2.

    It is multinomial for more than two classes, and `predict_proba` gives its own probabilities.

    Parameters
    ----------
    penalty : float, optional
        λ, which is scikit-learn's 1/(n·C). None tunes it by the held-out log loss.
    l1_ratio : float, optional
        The ρ that makes the penalty λ[ρ‖w‖₁ + (1 − ρ)‖w‖²/2]. None is 0.
    class_weight : "balanced" or dict, optional
        Weigh all classes the same, or each label as the dict says.
    """

    penalty: float | None = None
    _: KW_ONLY
    l1_ratio: float | None = None
    method: str = "logistic"
    probability: bool = True


def _as_numbers_if_distinct(labels: NDArray[np.str_]) -> Any:
    """Read the labels of a text file as pandas would, unless two would become one."""
    try:
        numbers = pd.to_numeric(labels)
    except ValueError:
        return labels
    return numbers if len(np.unique(numbers)) == len(labels) else labels
