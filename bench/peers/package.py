"""Time the Python package beside scikit-learn, on arrays in memory."""

import warnings
from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np
import ridgeless
from sklearn.linear_model import RidgeCV

import everyday
import fits
import hook
import timing
from cell import Array
from contest import Contest
from run import ROW, row

ROUNDS = 11


def seconds(fit: Callable[[Array, Array], object], x: Array, y: Array) -> float:
    calls = 1 if x.size > 10**6 else 100
    return timing.seconds(lambda: [fit(x, y) for _ in range(calls)]) / calls


def with_defaults(x: Array, y: Array) -> Contest:
    """RidgeCV tries 3 penalties unless it is given more, so the answers differ."""
    ours, theirs = ridgeless.Ridge(backend="cpu"), RidgeCV()
    work = f"Ridge, {x.shape[0]} × {x.shape[1]}, defaults"
    return Contest(
        work, "RidgeCV", partial(seconds, ours.fit, x, y), partial(seconds, theirs.fit, x, y)
    )


def contest(x: Array, y: Array) -> Contest:
    ours = ridgeless.Ridge(backend="cpu", progress=False)
    our_memory = everyday.memory_added(lambda: ours.fit(x, y))
    # The peer gets 30 points of ridgeless's longer grid, so that both reach the same answer.
    lambdas = ours.penalty_[0] * 10 ** (np.arange(-15, 15) / 4)
    theirs = RidgeCV(alphas=len(x) * lambdas, alpha_per_target=True)

    def compare_answers() -> str:
        distance = np.linalg.norm(ours.coef_ - theirs.coef_) / np.linalg.norm(theirs.coef_)
        np.testing.assert_array_less(distance, 1e-9, "the weights differ")
        return f"weights within {distance:.0e}; {our_memory} MiB beside {x.nbytes >> 20} of X"

    work = f"Ridge, {x.shape[0]} × {x.shape[1]}, {y.shape[1]} of y"
    return Contest(
        work,
        "RidgeCV",
        partial(seconds, ours.fit, x, y),
        partial(seconds, theirs.fit, x, y),
        compare_answers,
    )


def main() -> None:
    warnings.filterwarnings("ignore", ".* varies over")  # the columns' scales fall by design
    x, y = fits.draw()
    small = x[:50, :500].copy()
    target = small[:, :5].sum(axis=1, keepdims=True) + np.random.default_rng(2).standard_normal(
        (50, 1)
    )
    print(ROW.format("work", "peer", "ridgeless", "peer's", "speed", "range", "answers"))
    print(row(contest(small, target), ROUNDS))
    print(row(with_defaults(small, target), ROUNDS))
    print(row(contest(x, y), ROUNDS))
    for one in chain(everyday.contests(), hook.functions()):
        print(row(one, ROUNDS), flush=True)


if __name__ == "__main__":
    main()
