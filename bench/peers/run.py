"""Time ridgeless beside other tools on this machine's CPU, and print a table of ratios."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import scipy
import sklearn
from threadpoolctl import threadpool_info

import descent
import fits
import glasso
import kernels
import lasso
import logistic
import narrow
import paths
import shapes
import spectra
import studies
import trials
from contest import Contest, Setup

GROUPS = {
    "kernels": kernels.kernels,
    "cells": kernels.cells,
    "everyday": trials.everyday,
    "columns": trials.columns,
    "small-trials": trials.small,
    "noise": trials.noise,
    "spectra": spectra.cells,
    "steep": spectra.steep,
    "mixed-cell": narrow.cell,
    "mixed-fit": narrow.fit,
    "integers": narrow.genotypes,
    "sparse": shapes.sparse,
    "tall": shapes.tall,
    "descent": descent.step,
    "fits": fits.fits,
    "svm": fits.svm,
    "svm-file": fits.svm_from_files,
    "logistic": logistic.wide,
    "logistic-tables": logistic.tables,
    "paths": paths.curves,
    "gaps": studies.gaps,
    "bands": studies.bands,
    "lasso": lasso.wide,
    "lasso-tables": lasso.tables,
    "glasso-dense": glasso.dense,
    "glasso-chain": glasso.chain,
    "glasso-wheat": glasso.wheat,
}
ROW = "{:<34}{:<12}{:>10}{:>10}{:>10}{:>14}  {}"


def print_machine(setup: Setup) -> None:
    report = setup.bench("--ops", "gemm", "--size", 2, "--runs", 1)
    machine = report["machine"]
    print(machine["cpu"])
    kernels_in_use = machine["backends"][0]["details"]
    print(f"ridgeless {report['version']}: {kernels_in_use}, {machine['threads']} threads")
    for pool in threadpool_info():
        if pool["user_api"] == "blas":
            name = f"{pool['internal_api']} {pool['version']}"
            print(f"{name}: {pool.get('architecture')} kernels, {pool['num_threads']} threads")
    print(", ".join(f"{module.__name__} {module.__version__}" for module in (np, scipy, sklearn)))
    print()


def turn(side: Callable[[], float]) -> float:
    """OpenBLAS's threads spin for about 0.1 s after its last call, so each side waits first."""
    time.sleep(0.2)
    return side()


def row(contest: Contest, rounds: int) -> str:
    """The two sides take turns, so that a change in the machine's pace slows both."""
    turns = min(rounds, contest.most_rounds)
    sides = [contest.ours, contest.theirs, *filter(None, [contest.in_process])]
    ours, theirs, *again = zip(*([turn(side) for side in sides] for _ in range(turns)), strict=True)
    lines = [line(contest.work, contest.peer, ours, theirs, contest.compare_answers())]
    return "\n".join(lines + [line("… in-process", contest.peer, own, theirs, "") for own in again])


def line(work: str, peer: str, ours: Sequence[float], theirs: Sequence[float], answers: str) -> str:
    medians = (f"{statistics.median(side):.3g} s" for side in (ours, theirs))
    ratios = np.divide(theirs, ours)
    speed, extent = f"{np.median(ratios):.2f}×", f"{min(ratios):.2f} – {max(ratios):.2f}"
    return ROW.format(
        work, peer, *medians, speed, extent if len(ours) > 1 else "", answers
    ).rstrip()


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--ridgeless", type=Path, required=True, help="the program to time")
    flags.add_argument("--wheat", type=Path, required=True, help="the wheat markers, as CSV")
    flags.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS, help="groups of rows")
    flags.add_argument("--rounds", type=int, default=5, help="turns that each side takes")
    flags.add_argument("--repeats", type=int, default=4, help="of five splits of each real table")
    flags.add_argument("--in-process", action="store_true", help="also time the Python package")
    arguments = flags.parse_args()
    if arguments.rounds < 1:
        flags.error("--rounds must be at least 1")
    with tempfile.TemporaryDirectory() as folder:
        setup = Setup(
            arguments.ridgeless.absolute(), Path(folder), arguments.wheat, arguments.repeats
        )
        print_machine(setup)
        print(ROW.format("work", "peer", "ridgeless", "peer's", "speed", "range", "answers"))
        for group in arguments.only:
            for contest in GROUPS[group](setup):
                if not arguments.in_process:
                    contest.in_process = None
                print(row(contest, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
