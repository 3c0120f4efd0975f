"""A row of the table: one piece of work, done by ridgeless and by a peer."""

import json
import subprocess
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import timing

PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass
class Contest:
    work: str
    peer: str
    ours: Callable[[], float]  # does the work, and returns its seconds
    theirs: Callable[[], float]
    compare_answers: Callable[[], str] = str  # after both have run; raises if they differ
    most_rounds: int = 1000
    in_process: Callable[[], float] | None = None  # ours again, by the Python package


@dataclass
class Setup:
    ridgeless: Path
    folder: Path  # for inputs and outputs
    wheat: Path
    repeats: int = 0  # of the five splits on which errors on new samples are compared

    def run(self, *arguments: object) -> str:
        return output(self.ridgeless, "--backend", "cpu", *arguments)

    def whole_command(self, *arguments: object) -> float:
        """Return the seconds from the start of the process to its end."""
        return timing.seconds(lambda: self.run(*arguments))

    def peak_memory(self, *arguments: object) -> int:
        """Return the most bytes that the command has resident."""
        # A child starts with the peak of its parent, so a fresh interpreter is the parent.
        command = self.ridgeless, "--backend", "cpu", *arguments
        peak = int(output(sys.executable, "-c", PEAK_OF_CHILD, *command))
        return peak if sys.platform == "darwin" else 1024 * peak

    def bench(self, *arguments: object) -> Any:
        return json.loads(self.run("bench", "--json", *arguments))


def in_process(estimator: str, x: object, y: object, **settings: object) -> float:
    """Return the seconds of a fit by the Python package, which only these rows need."""
    model = getattr(import_module("ridgeless"), estimator)(
        backend="cpu", progress=False, **settings
    )
    with warnings.catch_warnings(action="ignore"):  # its notices
        return timing.seconds(lambda: model.fit(x, y))


def output(*command: object) -> str:
    words = [str(word) for word in command]
    process = subprocess.run(words, capture_output=True, text=True, check=False)
    if process.returncode != 0:
        raise SystemExit(f"{' '.join(words)}\n{process.stderr}")
    return process.stdout
