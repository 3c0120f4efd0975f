"""What every estimator shares."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from . import _columns, _engine, _names
from ._columns import Data
from ._data import X_CHECKS


@dataclass(eq=False, repr=False, kw_only=True)
class Computing(BaseEstimator):
    """An estimator that runs in the engine."""

    backend: str | None = None
    threads: int | None = None
    memory: int | str | None = None
    progress: bool = True

    _headings = cast(list[Any] | None, None)  # of X in fit; no field, so it has no annotation

    @classmethod
    @functools.cache
    def _get_param_names(cls) -> Any:
        """Spare a search three inspections of the signature for each fit."""
        return super()._get_param_names()

    def _compute(self) -> dict[str, Any]:
        return _engine.compute(self.backend, self.threads, self.memory, self.progress)

    def _may_use_one_core(self) -> bool:
        on_cpu = _engine.backend_name(self.backend) in (None, "auto", "cpu")
        return on_cpu and self.threads in (None, 1) and self.memory is None

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Keep the earlier fit whole if a new one raises."""
        earlier = vars(self).copy()
        try:
            yield
        except BaseException:
            self.__dict__ = earlier
            raise

    def _validate(self, X: Data, *, reset: bool, **checks: Any) -> Data:
        """Return X as an array or a sparse matrix. Note its columns, or check them."""
        headings = _columns.headings(X)
        is_plain = checks == X_CHECKS and self._is_plain(X)
        if is_plain and reset:
            self.n_features_in_ = X.shape[1]
        elif not is_plain or X.shape[1] != self.n_features_in_:
            X = validate_data(self, _columns.unmasked(X), reset=reset, **checks)
        if reset:
            self._headings = headings
        else:
            _names.check_columns(self._headings, headings)
        return X

    def _is_plain(self, X: Data) -> bool:
        """Tell the usual array, on which scikit-learn's checks would outlast a small call."""
        is_matrix = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
        return is_matrix and not hasattr(self, "feature_names_in_")

    def _feature_names(self) -> list[str] | None:
        return list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
