"""A fitted linear model, which is held as the bytes of its file."""

import io
import json
import weakref
import zipfile
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _engine


class ModelFile:
    """The content of a file that `ridgeless predict` reads."""

    def __init__(
        self, content: NDArray[np.uint8], path: _engine.FilePath = "the model", opened: Any = None
    ) -> None:
        self.content = content
        self._path = path
        if opened is not None:
            self.opened = self._own(opened)
        self._arrays: dict[str, NDArray[np.float64]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelFile, (self.content,)  # without what is cached

    @cached_property
    def meta(self) -> Any:
        """The features, targets and settings."""
        return json.loads(self._member("meta.json"))

    @cached_property
    def opened(self) -> Any:
        """The bridge's `openedModel`, whose "handle" lasts as long as this."""
        return self._own(_engine.call("open_model", {"path": self._path, "content": self.content}))

    def _own(self, opened: Any) -> Any:
        weakref.finalize(self, _engine.release, opened["handle"])
        return opened

    @property
    def covariates(self) -> Any:
        """The name of each covariate, and any levels."""
        return self.opened["covariates"] or []

    @property
    def classes(self) -> Any:
        """The labels as the Python that saved them had them; None in the command's files."""
        try:
            return self._member("classes")
        except AttributeError:
            return None

    def with_classes(self, classes: NDArray[Any]) -> NDArray[np.uint8]:
        """Return the content with the labels as an array, since meta.json holds only their text."""
        if classes.dtype == object:  # which NumPy would pickle
            classes = np.array(classes.tolist())
        if self.classes is not None or classes.dtype == object:
            return self.content
        content = io.BytesIO(self.content.data)
        with zipfile.ZipFile(content, "a") as archive, archive.open("classes.npy", "w") as member:
            np.save(member, classes)
        return np.frombuffer(content.getbuffer(), np.uint8)

    def array(self, name: str) -> NDArray[np.float64]:
        """Return a member such as the weights, read-only since predictions come from the file."""
        if name not in self._arrays:
            self._arrays[name] = self._member(name)
            self._arrays[name].flags.writeable = False
        return self._arrays[name]

    def _member(self, name: str) -> Any:
        with np.load(io.BytesIO(self.content.data)) as archive:
            if name not in archive:
                raise AttributeError(f"this kind of model has no {name}")
            return archive[name]
