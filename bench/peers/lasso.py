"""The lasso and L1-penalised logistic regression, against cv.glmnet."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax

import logistic
from cell import Array
from contest import Contest, Setup, in_process, output
from fits import Files
from logistic import NEW, D, N
from splits import Study

NUMBERS = {
    "tables/chemical-process.csv.gz": "yield",
    "tables/credit.csv.gz": "Balance",
    "tables/pac.csv.gz": "y",
    "tables/permeability.csv.gz": "permeability",
    "tables/tecator.csv.gz": "fat",
    "gasoline.csv": "y",
}


def our_fit(setup: Setup, files: Files, family: str, *more: str) -> float:
    """glmnet standardises by default."""
    estimator = ["lasso"] if family == "gaussian" else ["logistic", "--l1-ratio", 1]
    flags = "--standardize", "--estimator", *estimator, "--out", setup.folder / "ours.npz"
    return setup.whole_command("fit", *files.arguments(*flags, *more))


def their_fits(setup: Setup, sets: list[tuple[Array, Array]], family: str) -> list[Any]:
    """Return the seconds of each cv.glmnet alone, and its intercepts above its weights."""
    files, d = [setup.folder / f"glmnet-{k}.bin" for k in range(len(sets))], sets[0][0].shape[1]
    for file, (x, y) in zip(files, sets, strict=True):
        np.column_stack([y, x]).T.tofile(file)
    lines = output("Rscript", Path(__file__).with_name("glmnet.R"), family, d, *files).splitlines()
    fits = map(json.loads, lines)
    return [(fit["seconds"], np.reshape(fit["model"], (-1, d + 1)).T) for fit in fits]


def losses(model: Array, x: Array, y: Array, family: str) -> Array:
    """Return each sample's squared error or log loss, which is what both sides tune by."""
    scores = x @ model[1:] + model[0]
    if family == "gaussian":
        return np.asarray((y - scores[:, 0]) ** 2)
    if family == "binomial":
        scores = np.column_stack([np.zeros(len(y)), scores])
    return np.asarray(-log_softmax(scores, axis=1)[np.arange(len(y)), y.astype(int)])


def errors(setup: Setup, study: Study, family: str) -> str:
    """Both sides tune on the same folds, whose luck would otherwise decide."""
    sets = [(study.x[old], study.y[old]) for old, _ in study.splits]
    peers = their_fits(setup, sets, family) if sets else []
    ours, theirs = [], []
    for (x, y), (_, new), (_, their_model) in zip(sets, study.splits, peers, strict=True):
        files = Files(Files.save(setup, x, y, "fold").features, setup.folder / "fold-y.csv")
        pd.DataFrame({"y": y, "fold": np.arange(len(y)) % 10}).to_csv(files.targets, index=False)
        our_fit(setup, files, family, "--target=y", "--fold=fold")
        saved = np.load(setup.folder / "ours.npz")
        our_model = np.vstack([saved["intercept"], saved["weights"]])
        ours.append(losses(our_model, study.x[new], study.y[new], family))
        theirs.append(losses(their_model, study.x[new], study.y[new], family))
    return study.judge("loss", ours, theirs, slack=0.01)


def contest(setup: Setup, study: Study, family: str) -> Contest:
    x, y = study.x[: study.timed], study.y[: study.timed]
    files = Files.save(setup, x, y)
    name, estimator = ("lasso", "Lasso") if family == "gaussian" else ("L1 logistic", "Logistic")

    def warmed_up() -> float:
        """glmnet.R warms up on two columns too."""
        in_process(estimator, x[:, :2], y, l1_ratio=1, standardize=True)
        return in_process(estimator, x, y, l1_ratio=1, standardize=True)

    return Contest(
        f"{name}, {study.name}",
        "cv.glmnet",
        lambda: our_fit(setup, files, family),
        lambda: their_fits(setup, [(x, y)], family)[0][0],
        lambda: errors(setup, study, family),
        in_process=warmed_up,
    )


def wide(setup: Setup) -> Iterator[Contest]:
    """Twenty features matter."""
    generator = np.random.default_rng(1)
    x = generator.standard_normal((N + NEW, D))
    signal = x[:, :20].sum(axis=1) / np.sqrt(20)
    numbers = signal + 0.5 * generator.standard_normal(N + NEW)
    labels = (3 * signal + generator.logistic(size=N + NEW) > 0).astype(float)
    for y, family in (numbers, "gaussian"), (labels, "binomial"):
        yield contest(setup, Study.simulated(f"{N} × {D}", x, y, N, setup.repeats), family)


def tables(setup: Setup) -> Iterator[Contest]:
    classes = {f"tables/{name}.csv.gz": target for name, target in logistic.TARGETS.items()}
    for file, target in (NUMBERS | classes).items():
        table = pd.read_csv(setup.wheat.parent / file)
        y, family = table.pop(target).to_numpy(), "gaussian"
        if file in classes:
            y = pd.factorize(y)[0]
            family = "binomial" if y.max() == 1 else "multinomial"
        name, x = Path(file).name.split(".")[0], logistic.features(table)
        study = Study.of_table(name, x, y.astype(float), setup.repeats, file in classes)
        yield contest(setup, study, family)
