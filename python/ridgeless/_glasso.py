"""The graphical lasso, as one of scikit-learn's estimators of a covariance."""

import io
import re
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.io
import scipy.linalg
import scipy.sparse
from numpy.typing import NDArray
from sklearn.covariance import EmpiricalCovariance
from sklearn.utils.validation import check_is_fitted, check_symmetric

from . import _columns, _data, _engine, _names
from ._base import Computing
from ._columns import Data


@dataclass(eq=False, repr=False)
class GraphicalLasso(Computing, EmpiricalCovariance):
    """A sparse precision matrix Θ, which minimises −log det Θ + tr(SΘ) + α Σ_{i≠j} |Θ_ij|.

    Parameters
    ----------
    alpha : float
        The penalty, in the units of S: the larger, the fewer edges.
    tol : float
        The largest breach of the optimality conditions, as a share of alpha.
    assume_centered : bool
        Do not subtract the columns' means.
    covariance : "precomputed", optional
        X is S itself.
    backend, threads, memory, progress
        As for `Ridge`.

    Attributes
    ----------
    sparse_precision_ : scipy.sparse.csc_array
        Θ. `precision_` and `covariance_` are dense, and are made from it on each use.
    location_ : array
        The columns' means.
    breach_, alpha_max_ : float
        The breach that is left, and the least alpha that would leave no edge.
    """

    alpha: float = 0.01
    _: KW_ONLY
    tol: float = 1e-3
    assume_centered: bool = False
    covariance: str | None = None

    def fit(self, X: Data, y: None = None) -> Self:
        """Estimate Θ from the rows of X."""
        if self.covariance not in (None, "precomputed"):
            raise ValueError(f'covariance must be "precomputed" or None, not {self.covariance!r}')
        with self._all_or_nothing():
            self._fit(X, precomputed=self.covariance is not None)
        return self

    def _fit(self, X: Data, *, precomputed: bool) -> None:
        if precomputed:
            if isinstance(X, pd.DataFrame) and set(X.index) == set(X.columns):
                X = X.loc[X.columns]
            X = self._validate(X, reset=True, dtype=np.float64)
            X = check_symmetric(X, raise_exception=True)
        else:
            fewest = 1 if self.assume_centered else 2
            X = self._validate(X, reset=True, ensure_min_samples=fewest, **_data.X_CHECKS)
        request = {
            **self._compute(),
            "X": _data.features(X),
            "names": self._feature_names(),
            "alpha": self.alpha,
            "tol": self.tol,
            "assume_centered": self.assume_centered,
            "precomputed": precomputed,
        }
        with _data.naming_gaps(X, imputes=False):
            result = _engine.call("glasso", request)
        entries = result["values"], result["rows"], result["starts"]
        self.sparse_precision_ = scipy.sparse.csc_array(entries)
        self.location_ = result["location"]
        self.breach_, self.alpha_max_ = result["breach"], result["alpha_max"]

    @property
    def precision_(self) -> NDArray[np.float64]:
        """Θ as a dense array."""
        check_is_fitted(self, "sparse_precision_")
        return np.asarray(self.sparse_precision_.toarray())

    @property
    def covariance_(self) -> NDArray[np.float64]:
        """The inverse of Θ."""
        return np.asarray(scipy.linalg.inv(self.precision_))

    def get_precision(self) -> NDArray[np.float64]:
        """Return `precision_`."""
        return self.precision_

    def score(self, X_test: Data, y: None = None) -> float:
        """Return the mean log-likelihood of some samples."""
        return float(super().score(self._checked(X_test)))

    def mahalanobis(self, X: Data) -> NDArray[np.float64]:
        """Return each sample's squared Mahalanobis distance from `location_`."""
        return np.asarray(super().mahalanobis(self._checked(X)))

    def _checked(self, X: Data) -> Data:
        """Add our checks of new samples to scikit-learn's."""
        _names.check_columns(self._headings, _columns.headings(X))
        return _columns.unmasked(X)

    def save(self, path: _engine.FilePath) -> None:
        """Write Θ in Matrix Market form, as `ridgeless glasso` does. It replaces only its like."""
        check_is_fitted(self, "sparse_precision_")
        lines = [f"graphical lasso of the covariances: alpha {self.alpha}, tol {self.tol}"]
        for j, name in enumerate(self._feature_names() or []):
            lines.append(f"feature {j + 1}: {' '.join(name.split())}")
        comment, content = "\n".join(" " + line for line in lines), io.BytesIO()
        scipy.io.mmwrite(content, self.sparse_precision_, comment=comment, symmetry="symmetric")
        written = np.frombuffer(content.getvalue(), np.uint8)
        _engine.call("save_precision", {"path": path, "content": written})

    @classmethod
    def load(cls, path: _engine.FilePath) -> Self:
        """Read the Θ that `save` or `ridgeless glasso` wrote. Its `location_` is 0."""
        estimator = cls(assume_centered=True)
        estimator.sparse_precision_ = scipy.sparse.csc_array(scipy.io.mmread(path, spmatrix=False))
        estimator.n_features_in_ = estimator.sparse_precision_.shape[0]
        estimator.location_ = np.zeros(estimator.n_features_in_)
        comments = Path(path).read_text("utf-8", "replace")
        estimator._headings = re.findall(r"(?m)^% feature \d+: (.*)$", comments)
        return estimator

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.covariance is None
        tags.input_tags.pairwise = self.covariance is not None
        return tags
