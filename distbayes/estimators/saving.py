"""Saving a fitted estimator: as a model file, as an ONNX graph or as a pickle."""

from collections.abc import Mapping
from copy import deepcopy
from importlib.util import find_spec
from typing import Any, Self

import numpy as np

from ..core.data.batch import feature_batches
from ..core.data.frames import select
from ..core.data.records import is_records
from ..core.export.inputs import MISSING_TEXT, feeds_of
from ..core.storage.files import Path, save, write_file
from ..core.storage.model_file import from_bytes, to_bytes
from ..memory import MemorySource
from .attributes import FittedAttributes
from .inputs import features_of


class Saving(FittedAttributes):
    """A pickle holds the public name of the class, the parameters and the bytes of the model file, and no internals.

    So it opens in later releases, and a serialiser that asks what to trust, as MLflow's does, needs only that name.
    """

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "model_type" in vars(cls) and cls.__module__.startswith("distbayes."):
            cls.__module__ = "distbayes"

    def save(self, path: Path, *, storage_options: Mapping[str, Any] | None = None) -> None:
        """Write the model to one file, local or at an fsspec URL, which `distbayes.load` opens on any engine.

        If this fails, any file already at ``path`` stays whole.
        """
        save(self._model, path, storage_options)

    def to_onnx(
        self, path: Path, *, missing_text: str = MISSING_TEXT, storage_options: Mapping[str, Any] | None = None
    ) -> None:
        """Write one self-contained ONNX graph, from the raw columns to ``label`` and ``probabilities``.

        Each column is an input under its own name. A missing number is NaN there, and missing text is
        ``missing_text``. A model that cannot be exported exactly is refused. This needs ``distbayes[onnx]``.
        """
        model = self._model
        if find_spec("onnx") is None:
            raise ImportError("Exporting needs the onnx package: pip install 'distbayes[onnx]'")
        from ..core.export.model import to_onnx

        write_file(to_onnx(model.scores(), model.counts.classes, missing_text), path, storage_options)

    def onnx_inputs(self, X: Any, *, missing_text: str = MISSING_TEXT) -> dict[str, np.ndarray]:
        """Rows in memory, or dicts, as the graph of `to_onnx` takes them: an array for each of its inputs."""
        encoding = self._model.counts.encoding
        if is_records(X):
            return feeds_of(encoding, [encoding.for_records.reader.read(X)], missing_text)
        if not isinstance(source := self._source(X), MemorySource):
            raise TypeError("onnx_inputs takes data in memory, such as a DataFrame or a list of dicts.")
        table = select(source.data, features_of(source, type(self).__name__, encoding.schema, []))
        return feeds_of(encoding, (features for _, features in feature_batches(table)), missing_text)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | ({"model_": to_bytes(self.model_)} if self._is_fitted else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._is_fitted:
            self.model_ = from_bytes(state["model_"], name="the pickled estimator")

    def __copy__(self) -> Self:
        copied = object.__new__(type(self))
        vars(copied).update(vars(self))
        return copied

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The model never changes, so copies share it."""
        copied = memo[id(self)] = self.__copy__()
        vars(copied).update({name: deepcopy(value, memo) for name, value in vars(self).items() if name != "model_"})
        return copied
