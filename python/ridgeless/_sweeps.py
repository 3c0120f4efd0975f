"""Monte Carlo sweeps, their limits in theory, and their data."""

import base64
import hashlib
import io
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _engine, _plot, _toml
from ._engine import FilePath, Message
from ._functions import Function, Functions

Spec = Mapping[str, Any] | FilePath


@dataclass(frozen=True, eq=False)
class SweepResult:
    """The tables of a sweep. A notebook shows it as its plot."""

    folder: Path
    summary: pd.DataFrame = field(repr=False)
    """A row for each cell, estimator and option."""
    trials: pd.DataFrame = field(repr=False)
    """A row for each repeat of those."""
    computed: int
    """The trials that this call ran. It reused the others."""
    failed: int
    """The trials in which an estimator failed, which the next call tries again."""
    _plot: dict[str, str] = field(repr=False)
    _figure: Message = field(repr=False)

    def plot(self, ax: Any = None) -> Any:
        """Draw the plot with matplotlib, and return its axes.

        `ax` is a list with axes for each panel, or one for all. By default they are new.
        """
        return _plot.draw(self._figure, ax)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return self._plot


class Simulation(NamedTuple):
    """One data set of a sweep."""

    X: NDArray[np.float64]
    y: NDArray[np.float64]
    w: NDArray[np.float64]
    """The true weights, or the mixture's center."""
    Theta: NDArray[np.float64] | None = None
    """The matrix that makes random features."""


def sweep(
    spec: Spec,
    out: FilePath | None = None,
    estimators: Mapping[str, Any] | None = None,
    *,
    theories: Mapping[str, Function] | None = None,
    versions: Mapping[str, str | int] | None = None,
    settings: Mapping[str, Any] | None = None,
    backend: str | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    progress: bool = True,
) -> SweepResult:
    """Run the trials that a folder lacks, and write its tables, plots and report.

    Each trial is saved as it ends, so after Ctrl-C or an exception the same call goes on.

    Parameters
    ----------
    spec : dict, str or path
        The settings, a preset's name, or a TOML file.
    out : path, optional
        The folder. By default results/NAME, and for a dict one that is named by its content.
    estimators : dict of functions or scikit-learn estimators, optional
        A function takes (X, y), and by name also `trial` and its options in the spec. It
        returns weights, the d × n matrix Q with w = Q y, or a dict of "weights" and measures.
        The functions are called one at a time, on your thread.
    theories : dict of functions, optional
        Each takes the cell's settings, and by name the options of the estimator under its key.
        It returns the limit of the risk, or a dict of "risk", "bias" and "variance".
    versions : dict, optional
        A function's stored trials are reused while its version here stays the same. Without
        one they never are.
    settings : dict, optional
        Overrides of the spec, such as {"n": 100, "covariance.rho": [0.5, 0.9]}.
    backend, threads, memory, progress
        As for `Ridge`.
    """
    functions = Functions({} if estimators is None else estimators, theories or {})
    request = {
        **_request(spec, settings, Path(out or "results")),
        **_engine.compute(backend, threads, memory, progress),
        "functions": functions.declare(versions or {}),
    }
    request["out"] = _folder_of(request) if out is None and "toml" in request else out
    result = _engine.call("sweep", request, respond=functions)
    folder = Path(result["folder"]).absolute()
    summary, trials = _table(folder / "summary.csv"), _table(folder / "trials.csv")
    counts = result["computed"], result["failed"]
    return SweepResult(folder, summary, trials, *counts, _images(folder), result["figure"])


def theory(
    spec: Spec,
    *,
    theories: Mapping[str, Function] | None = None,
    settings: Mapping[str, Any] | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Return the summary of a sweep with its limits alone, without simulating."""
    functions = Functions(theories or {}, theories or {})  # no estimator is called
    request = _engine.compute("cpu", threads, None, progress=True)
    with tempfile.TemporaryDirectory() as scratch:
        request |= _request(spec, settings, Path(scratch)) | {"functions": functions.declare({})}
        return _table(io.StringIO(_engine.call("theory", request, respond=functions)))


def simulate(
    spec: Spec,
    out: FilePath | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    backend: str | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    progress: bool = False,
) -> Simulation:
    """Return the data of a sweep's first cell and first repeat, under the direct sampler.

    With `out`, they are written there as .npy files, and mapped into memory from those.
    """
    request = _engine.compute(backend, threads, memory, progress)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch if out is None else out)
        _engine.call("simulate", request | _request(spec, settings, folder) | {"out": folder})
        paths = (folder / f"{name}.npy" for name in Simulation._fields)
        return Simulation(
            *(np.load(path, None if out is None else "r") for path in paths if path.exists())
        )


def _request(spec: Spec, settings: Mapping[str, Any] | None, folder: Path) -> dict[str, Any]:
    overrides = _toml.assignments(settings or {}, folder / "arrays")
    if isinstance(spec, Mapping):
        text = "\n".join(_toml.assignments(spec, folder / "arrays"))
        return {"toml": text, "overrides": overrides}
    if isinstance(spec, os.PathLike):
        spec = Path(spec).absolute()  # so that it is no preset's name
    elif not isinstance(spec, str) or spec in ("", "-"):
        raise ValueError(f"spec must be a dict, a preset's name or a path, not {spec!r}")
    return {"spec": spec, "overrides": overrides}


def _folder_of(request: Message) -> Path:
    """Name a dict's folder by its settings and functions. More repeats or a new plot keep it."""
    lines = [*request["toml"].splitlines(), *request["overrides"]]
    kept = sorted(line for line in lines if not line.startswith(("repeats=", "plot=", "plot.")))
    names = [function["name"] for function in request["functions"]]
    return Path("results", "sweep-" + hashlib.sha256(repr([kept, names]).encode()).hexdigest()[:8])


def _table(source: Path | io.StringIO) -> pd.DataFrame:
    return pd.read_csv(
        source,
        dtype={"case": str, "estimator": str, "error": str},
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
        low_memory=False,
    )


def _images(folder: Path) -> dict[str, str]:
    """Read the plot now, since a later sweep may replace it."""
    images = {}
    if (folder / "risk.svg").exists():
        images["image/svg+xml"] = (folder / "risk.svg").read_text(encoding="utf-8")
    if (folder / "risk.png").exists():
        images["image/png"] = base64.b64encode((folder / "risk.png").read_bytes()).decode()
    return images
