"""The model of `ridgeless compare --out` against the usual tools, on real tables.

Every tool is fitted and tuned on the same training rows, and scored on the same other rows.
The check fails if ridgeless is behind on more than one table: by over 5% of the best peer's
error, and by over one standard error of that.
"""

import argparse
import io
import json
import resource
import statistics
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegressionCV, RidgeClassifierCV, RidgeCV
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from contest import output

FOLDS = 5
NUMBERS = {
    "tecator": "fat",
    "chemical-process": "yield",
    "permeability": "permeability",
    "pac": "y",
    "credit": "Balance",
    "magic": "height",
}
CLASSES = {
    "stroke": "stroke",
    "colon": "y",
    "microbiome": "y",
    "stem-cells": "y",
    "musk": "Class",
    "glass": "Type",
    "sonar": "Class",
    "mouse-coat": "y",
}


@dataclass
class Split:
    train: pd.DataFrame
    y: pd.Series
    test: pd.DataFrame
    classifies: bool

    def as_numbers(self) -> tuple[Any, Any]:
        """Return both parts with indicators in place of text, and training means in the gaps."""
        train = pd.get_dummies(self.train, dtype=float)
        test = pd.get_dummies(self.test, dtype=float).reindex(columns=train.columns, fill_value=0)
        means = train.mean().to_numpy()
        return np.where(train.isna(), means, train), np.where(test.isna(), means, test)


def read(folder: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    if name == "magic":
        letters = pd.read_csv(folder / "magic-genotypes.csv.gz", comment="#", index_col=0).T
        traits = pd.read_csv(folder / "magic-traits.csv.gz", comment="#", index_col=0)
        counts = letters.map({"A": 0, "H": 1, "B": 2}.get).astype(float)
        table = counts.join(traits["height"].dropna(), how="inner")
    else:
        table = pd.read_csv(folder / f"{name}.csv.gz")
        table = table.drop(columns=["Unnamed: 0", "MouseNum"], errors="ignore")
    y = table.pop((NUMBERS | CLASSES)[name])
    return table, "class " + y.astype(str) if name in CLASSES else y


def ridge_cv(split: Split, scaled: bool) -> Any:
    model = (RidgeClassifierCV if split.classifies else RidgeCV)(alphas=np.logspace(-6, 10, 33))
    train, test = split.as_numbers()
    return make_pipeline(StandardScaler(with_std=scaled), model).fit(train, split.y).predict(test)


def logistic_cv(split: Split) -> Any:
    train, test = split.as_numbers()
    with warnings.catch_warnings(action="ignore"):  # of convergence, and of future defaults
        model = make_pipeline(StandardScaler(), LogisticRegressionCV()).fit(train, split.y)
    return model.predict(test)


def glmnet(split: Split, work: Path) -> Any:
    train, test = split.as_numbers()
    np.vstack([train, test]).T.tofile(work / "x.bin")
    split.y.to_csv(work / "y.txt", index=False, header=False)
    script = Path(__file__).with_name("tables.R")
    printed = output("Rscript", script, work / "x.bin", train.shape[1], work / "y.txt")
    return pd.read_csv(io.StringIO(printed), header=None)[0].to_numpy()


@dataclass
class Ours:
    """The command, with what it chose and the CPU seconds that it took in each fold."""

    command: Path
    work: Path
    winners: list[str]
    seconds: list[float]

    def __call__(self, split: Split) -> Any:
        train, test, model = (self.work / name for name in ("train.csv", "test.csv", "model.npz"))
        split.train.join(split.y.set_axis(split.train.index)).to_csv(train, index=False)
        split.test.to_csv(test, index=False)
        flags = ["--target", split.y.name, "--out", model, "--json"]
        if split.train.isna().any(axis=None) or split.test.isna().any(axis=None):
            flags += ["--impute", "mean"]
        for column in split.train.select_dtypes(exclude="number"):
            flags += ["--levels", column]
        before = seconds_of_children()
        self.winners.append(json.loads(output(self.command, "compare", train, *flags))["best"])
        self.seconds.append(seconds_of_children() - before)
        printed = output(self.command, "predict", model, test)
        return pd.read_csv(io.StringIO(printed))[split.y.name].to_numpy()


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def error_of(
    tool: Callable[[Split], Any], x: pd.DataFrame, y: pd.Series, classifies: bool
) -> tuple[float, float]:
    """Return the error rate or the RMSE on the outer folds, and its standard error."""
    x, y = x.reset_index(drop=True), y.reset_index(drop=True)
    folds = (StratifiedKFold if classifies else KFold)(FOLDS, shuffle=True, random_state=0)
    losses = np.empty(len(y))
    for train, test in folds.split(x, y):
        predicted = tool(Split(x.iloc[train], y.iloc[train], x.iloc[test], classifies))
        truth = y.iloc[test].to_numpy()
        losses[test] = predicted != truth if classifies else (predicted - truth) ** 2
    mean, se = float(losses.mean()), float(losses.std(ddof=1) / np.sqrt(len(y)))
    return (mean, se) if classifies else (mean**0.5, se / (2 * mean**0.5))


def errors_of_peers(x: pd.DataFrame, y: pd.Series, classifies: bool, work: Path) -> Any:
    peers: dict[str, Callable[[Split], Any]] = {
        "RidgeCV": partial(ridge_cv, scaled=False),
        "RidgeCV, scaled": partial(ridge_cv, scaled=True),
        "cv.glmnet": partial(glmnet, work=work),
    }
    if classifies:
        peers["LogisticRegressionCV"] = logistic_cv
    return {name: error_of(peer, x, y, classifies) for name, peer in peers.items()}


def main(arguments: argparse.Namespace, work: Path) -> None:
    print("| Table | Error | Best peer | Its error | Behind | Usual winner | CPU seconds |")
    print("|---|---|---|---|---|---|---|")
    behind = []
    for name in arguments.names or NUMBERS | CLASSES:
        x, y = read(arguments.tables, name)
        kept = (arguments.keep or work) / f"{name}.json"
        if not kept.exists():
            kept.write_text(json.dumps(errors_of_peers(x, y, name in CLASSES, work)))
        peers = json.loads(kept.read_text())
        best = min(peers, key=peers.get)
        theirs, se = peers[best]
        ours = Ours(arguments.ridgeless, work, [], [])
        error, _ = error_of(ours, x, y, name in CLASSES)
        if error - theirs > max(0.05 * theirs, se):
            behind.append(name)
        print(
            f"| {name} | {error:.3g} | {best} | {theirs:.3g} ± {se:.2g} "
            f"| {'yes' if name in behind else 'no'} | {statistics.mode(ours.winners)} "
            f"| {statistics.median(ours.seconds):.2g} |",
            flush=True,
        )
    if len(behind) > 1:
        raise SystemExit(f"ridgeless is behind on {', '.join(behind)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of the tables (default: all)")
    parser.add_argument("--ridgeless", type=Path, required=True, help="the command")
    parser.add_argument("--tables", type=Path, required=True, help="their folder")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the peers' errors")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
