"""States which of scikit-learn's checks a setting cannot pass, and why."""

from collections.abc import Iterator, Mapping
from typing import Any

from ._classifier import Classifier
from ._glasso import GraphicalLasso
from ._linear import LinearModel

_Exceptions = Iterator[tuple[tuple[str, ...], str]]  # some checks, and the reason

# The checks, by what they ask for.
_WEIGHTS_AS_REPEATS = (
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
)
_ANY_WEIGHTS = (
    *_WEIGHTS_AS_REPEATS,
    "check_all_zero_sample_weights_error",
    "check_class_weight_classifiers",
    "check_sample_weights_list",
    "check_sample_weights_not_an_array",
    "check_sample_weights_not_overwritten",
    "check_sample_weights_pandas_series",
    "check_sample_weights_shape",
)
_OVERLAPPING_CLASSES = (
    "check_classifier_data_not_an_array",
    "check_classifiers_train",
    "check_dict_unchanged",
    "check_dont_overwrite_parameters",
    "check_dtype_object",
    "check_estimator_sparse_array",
    "check_estimator_sparse_matrix",
    "check_estimator_sparse_tag",
    "check_estimators_dtypes",
    "check_estimators_nan_inf",
    "check_f_contiguous_array_estimator",
    "check_fit2d_predict1d",
    "check_fit_check_is_fitted",
    "check_fit_idempotent",
    "check_fit_score_takes_y",
    "check_methods_sample_order_invariance",
    "check_methods_subset_invariance",
    "check_n_features_in",
    "check_n_features_in_after_fitting",
    "check_positive_only_tag_during_fit",
    "check_supervised_y_2d",
)
_LABELS_OF_THEIR_OWN = (
    "check_classifier_data_not_an_array",
    "check_classifiers_classes",
    "check_estimators_dtypes",
    "check_fit2d_1feature",
    "check_sample_weights_not_an_array",
    "check_sample_weights_not_overwritten",
    "check_sample_weights_pandas_series",
    "check_sample_weights_shape",
)
_INDEFINITE_MATRICES = ("check_estimators_dtypes", "check_positive_only_tag_during_fit")
_MEANS_OF_100 = ("check_fit_check_is_fitted", "check_fit_idempotent", "check_n_features_in")


def expected_failed_checks(estimator: LinearModel | GraphicalLasso) -> dict[str, str]:
    """Return the reason for each check of scikit-learn's that these settings are not held to.

    `check_estimator` takes the result as its `expected_failed_checks`, and
    `parametrize_with_checks` takes this function.
    """
    is_glasso = isinstance(estimator, GraphicalLasso)
    exceptions = _of_glasso(estimator) if is_glasso else _of_linear_model(estimator)
    return {check: reason for checks, reason in exceptions for check in checks}


def _of_glasso(model: Any) -> _Exceptions:
    if model.assume_centered or model.covariance is not None:
        yield _MEANS_OF_100, "about 0, columns with a mean of 100 are too alike to converge"
    if model.covariance is not None:
        yield _INDEFINITE_MATRICES, "the check's matrix is no covariance"


def _of_linear_model(model: Any) -> _Exceptions:
    if reason := _why_weights_are_no_repeats(model):
        yield _WEIGHTS_AS_REPEATS, reason
    if not isinstance(model, Classifier):
        return
    hard_margin = model.method == "svm" and model.cost is None
    if hard_margin:
        yield _OVERLAPPING_CLASSES, "a hard margin needs separable classes"
    if hard_margin or model.method in ("average", "lda", "cluster"):
        yield _ANY_WEIGHTS, "this method takes no weights"
    if isinstance(model.class_weight, Mapping):
        yield _LABELS_OF_THEIR_OWN, "class_weight lacks the check's labels"


def _why_weights_are_no_repeats(model: Any) -> str | None:
    """Say why a sample of weight 2 may not act as the same sample twice, if it may not."""
    kernel = model.kernel or ""
    fixed_distances = "gamma" in kernel and not kernel.startswith("polynomial")
    tuned = getattr(model, "penalty", 0) is None
    reasons = {
        "column scales ignore the weights": model.standardize,
        "a kernel's centre and its range of gamma ignore the weights": kernel
        and not fixed_distances,
        "the search for the bands' penalties ends near their best, and not at it": model.bands,
        "the penalty that snr stands for follows the number of rows": model.snr is not None,
        "independent=True holds the copies of a row out one at a time": model.independent,
        "without its samples of weight 0, the check's series is too short": model.series,
        "the calibration counts rows": getattr(model, "probability", False)
        and model.method != "logistic",
        "the penalties that are tried ignore the weights": tuned
        and model.method in ("logistic", "huber"),
        "the folds that tune an L1 penalty count rows": tuned and model.method == "lasso",
        "the search for the threshold ends near its answer, and not at it": model.method == "huber"
        and getattr(model, "threshold", None) is None,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)
