"""Writes the settings of a sweep as TOML, which the engine reads and checks."""

import hashlib
import io
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

_MATRICES = ("covariance", "test.covariance", "prior", "optimal.prior")


def assignments(settings: Mapping[str, Any], folder: Path, table: str = "") -> list[str]:
    """Return KEY=VALUE for each setting. A key may have dots, and arrays go into the folder."""
    return [f"{key}={_value(f'{table}{key}', value, folder)}" for key, value in settings.items()]


def _value(key: str, value: Any, folder: Path) -> str:
    if _stands_for_file(key, value):
        value = _as_file(key, np.asarray(value), folder)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, Mapping):
        table = "" if key == "case" else f"{key}."
        return "{" + ", ".join(assignments(value, folder, table)) + "}"
    if isinstance(value, Iterable):
        return "[" + ", ".join(_value(key, item, folder) for item in value) + "]"
    raise ValueError(f"the setting {key} must be a number, a string, a list or a dict: {value!r}")


def _stands_for_file(key: str, value: object) -> bool:
    """Tell an array that takes the place of a file from one that lists values of the key."""
    if not hasattr(value, "__array__") or np.ndim(np.asarray(value)) == 0:
        return False
    kind = np.asarray(value).dtype.kind
    if key == "center.direction":  # whose integers are ranks
        return kind == "f"
    return kind in "fiub" and (key.endswith(".path") or key in ("data.y", *_MATRICES))


def _as_file(key: str, array: Any, folder: Path) -> object:
    """Save the array under the hash of its content, so that the folder's settings can run again."""
    if key == "prior" and array.ndim == 1:
        raise ValueError(
            'a vector as the prior is ambiguous: give {"kind": "vector", "path": array} '
            'for the true weights, or the kind "file" for the diagonal of their covariance'
        )
    content = io.BytesIO()
    np.save(content, np.ascontiguousarray(array, np.float64))
    path = folder / f"{hashlib.sha256(content.getbuffer()).hexdigest()[:16]}.npy"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f".partial-{os.getpid()}"
        partial.write_bytes(content.getbuffer())
        partial.replace(path)
    return {"kind": "file", "path": path} if key in _MATRICES else path
