"""What the package asks of a GPU, as the CUDA test double counts it."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

DOUBLE = Path(os.environ.get("LD_LIBRARY_PATH", ""))
pytestmark = pytest.mark.skipif(not (DOUBLE / "empty.so").exists(), reason="needs the test double")

FOLDS = """
import numpy as np, ridgeless, sklearn.model_selection
rng = np.random.default_rng(0)
X, y = rng.standard_normal((60, 300)), rng.standard_normal(60)
for _ in range({rounds}):
    sklearn.model_selection.cross_val_score(
        ridgeless.Ridge(backend="cuda"), X, y, cv=5, error_score="raise"
    )
"""


def run(program: str, **variables: str) -> str:
    command = [sys.executable, "-c", program]
    return subprocess.run(
        command, env=os.environ | variables, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def counts(program: str, path: Path) -> Counter[str]:
    run(program, CUDA_DOUBLE_COUNTS=str(path))
    totals = Counter()
    for line in path.read_text().splitlines():
        _, name, count = line.split()
        totals[name] += int(count)
    return totals


def test_five_folds_open_one_context_and_check_it_once(tmp_path: Path) -> None:
    once = counts(FOLDS.format(rounds=1), tmp_path / "once")
    twice = counts(FOLDS.format(rounds=2), tmp_path / "twice")
    assert once["contexts"] == twice["contexts"] == twice["cuModuleLoadData"] == 1
    assert 0 < once["drawPairs"] == twice["drawPairs"]  # only the checks draw
    assert twice["cuStreamSynchronize"] - once["cuStreamSynchronize"] <= 5 * 30


def test_threads_share_one_start_of_the_card(tmp_path: Path) -> None:
    fits = FOLDS.format(rounds=1).replace("cv=5,", "cv=5, n_jobs=5,")
    program = 'import joblib; joblib.parallel_config(backend="threading")' + fits
    assert counts(program, tmp_path / "counts")["cuModuleLoadData"] == 1


def test_a_number_of_queues_that_python_sets_late_is_kept(tmp_path: Path) -> None:
    load = "import os, ridgeless; ridgeless.Ridge(1, backend='cpu').fit([[0], [1], [3]], [0, 1, 2])"
    program = load + "; os.environ['CUDA_DEVICE_MAX_CONNECTIONS'] = '1'" + FOLDS.format(rounds=1)
    assert counts(program, tmp_path / "counts")["streamsSharingAQueue"] > 0


def test_the_interpreters_wheels_come_before_the_systems_toolkit(tmp_path: Path) -> None:
    wheels = tmp_path / "nvidia"
    wheels.mkdir()
    for library in DOUBLE.glob("lib*.so.*"):
        if library.name != "libcuda.so.1":
            (wheels / library.name).write_bytes(library.read_bytes())
    program = f"import sys; sys.path.append({str(tmp_path)!r})\n" + FOLDS.format(rounds=1)
    loaded = run(program + "print(open('/proc/self/maps').read())")
    assert str(wheels / "libcublas.so.12") in loaded
    assert str(DOUBLE / "empty.so") not in loaded
