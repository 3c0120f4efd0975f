"""The trials of `ridgeless bench --ops sweep` as one batch, on CuPy or on NumPy, in float64."""

import importlib
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

import cell
from cell import Array


class Batched:
    """Each matrix is a stack with a layer for each trial, so one call serves them all."""

    panel_size = 1 << 17  # for each trial

    def __init__(self, module: ModuleType, trials: int) -> None:
        self.module = module
        self.trials = trials
        self.name = f"{module.__name__}, batched"
        self.device = "cpu"
        if module is not np:
            properties = module.cuda.runtime.getDeviceProperties(module.cuda.Device().id)
            self.device = properties["name"].decode()

    def from_host(self, values: NDArray[np.float64]) -> Array:
        return self.module.asarray(values)

    def draw(self, rows: int, n: int) -> Array:
        return self.module.random.standard_normal((self.trials, rows, n))

    def zeros(self, n: int) -> Array:
        return self.module.zeros((self.trials, n, n))

    def identity(self, n: int) -> Array:
        return self.module.eye(n)

    def inverse(self, k: Array) -> Array:
        return self.module.linalg.inv(k)

    def square(self, k: Array) -> Array:
        return k @ k

    def add_gram(self, k: Array, panel: Array) -> None:
        k += panel.swapaxes(-1, -2) @ panel

    def inner(self, a: Array, b: Array) -> Array:
        return np.array((a * b).sum(axis=(-2, -1)).tolist())


if __name__ == "__main__":
    flags = cell.parser()
    flags.add_argument("--library", choices=["cupy", "numpy"], default="cupy")
    flags.add_argument("--trials", type=int, default=1000)
    arguments = flags.parse_args()
    library = Batched(importlib.import_module(arguments.library), arguments.trials)
    cell.report(library, arguments, op="sweep")
