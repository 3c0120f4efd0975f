"""Two tools' losses on new samples, compared over repeated splits of a table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

from cell import Array

Rows = NDArray[np.intp]


@dataclass
class Study:
    name: str
    x: Array
    y: Array
    timed: int  # the first so many rows are fitted against the clock
    splits: list[tuple[Rows, Rows]]  # the rows to fit, and those to test on

    @classmethod
    def of_table(cls, name: str, x: Array, y: Array, repeats: int, classes: bool) -> "Study":
        """One split misleads, since one sample or one choice of the penalty can decide it."""
        if repeats == 0:
            return cls(name, x, y, len(y), [])
        folds = RepeatedStratifiedKFold if classes else RepeatedKFold
        splits = folds(n_splits=5, n_repeats=repeats, random_state=1).split(x, y)
        shuffled = np.random.default_rng(0).permutation  # so that the folds of tuning vary too
        return cls(name, x, y, len(y), [(shuffled(fitted), new) for fitted, new in splits])

    @classmethod
    def simulated(cls, name: str, x: Array, y: Array, n: int, repeats: int) -> "Study":
        """The rows after the first n are enough for a single split."""
        return cls(name, x, y, n, [(np.arange(n), np.arange(n, len(y)))][:repeats])

    def judge(self, measure: str, ours: list[Array], theirs: list[Array], slack: float) -> str:
        """Raise if our losses are more by over three standard errors and a share of the peer's.

        Each side has the losses of each split. Those of one sample are averaged, since they
        are not independent.
        """
        if not self.splits:
            return ""
        rows = np.concatenate([new for _, new in self.splits])
        counts = np.bincount(rows)
        sums = (np.bincount(rows, np.concatenate(side)) for side in (ours, theirs))
        our, their = (side[counts > 0] / counts[counts > 0] for side in sums)
        excess, se = np.mean(our - their), np.std(our - their) / np.sqrt(len(our))
        found = f"{measure} {our.mean():.4g}, against {their.mean():.4g}: {excess:+.2g} ± {se:.2g}"
        if excess > 3 * se + slack * their.mean():
            raise SystemExit(f"ridgeless predicts {self.name} worse: {found}")
        return found
