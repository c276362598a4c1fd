"""What a fitted estimator shows of its model."""

from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from ..core.analysis.summary import importances
from ..core.contracts.source import Source
from ..core.encoding.cuts import as_shown
from ..core.encoding.encoders import UNCUT, Categories, Intervals
from ..core.settings.declaration import Shapes, declarations
from ..core.text.tokens import WORDS
from ..core.updating.updates import rescored
from .inputs import source_of


class FittedAttributes:
    """All that a fit learns is one immutable core model, `model_`, and these are views of it."""

    model_: Any
    n_jobs: int | None

    @property
    def _is_fitted(self) -> bool:
        return "model_" in vars(self)

    @property
    def _model(self) -> Any:
        """The fitted model, under the present values of the settings that shape its scores."""
        if not self._is_fitted:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        fitted = self.model_
        scoring = declarations(fitted.settings_type, Shapes.SCORES)
        if (model := rescored(fitted, {name: getattr(self, name) for name in scoring})) is not fitted:
            self.model_ = model  # only then, so that predicting never undoes an update made by another thread
        return model

    def _source(self, X: Any) -> Source:
        """Rows that are served to the fitted model."""
        return source_of(X, self.n_jobs)

    @property
    def classes_(self) -> np.ndarray:
        """The sorted classes, in the label's own type."""
        return self._model.counts.classes.labels

    @property
    def n_features_in_(self) -> int:
        """How many features it was fitted on."""
        return len(self._model.schema.names)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Their names, if it was fitted on named columns."""
        if not self._model.schema.named:
            raise AttributeError("feature_names_in_ is set only by a fit on named columns.")
        return np.array(self._model.schema.names, object)

    @property
    def n_categories_(self) -> np.ndarray:
        """Per feature, its categories or bins, with one for missing if seen and one for unseen values."""
        return self._model.counts.encoding.sizes + 1

    @property
    def categories_(self) -> dict[str, np.ndarray]:
        """The values that have a category of their own, by feature. Dates are in microseconds."""
        return {name: e.values.copy() for name, e in self._encoders.items() if isinstance(e, Categories)}

    @property
    def cuts_(self) -> dict[str, np.ndarray]:
        """The cuts of the features that were binned. A value on a cut lies in the upper bin."""
        return {name: as_shown(e.cuts) for name, e in self._encoders.items() if isinstance(e, Intervals) and e != UNCUT}

    @property
    def pooled_features_(self) -> list[str]:
        """The features whose rarer values share one category."""
        return [name for name, e in self._encoders.items() if isinstance(e, Categories) and e.pooled]

    @property
    def text_features_(self) -> list[str]:
        """The features that are bags of tokens: those of free text, and those of lists."""
        counts = self._model.counts
        return [self._model.schema.names[j] for j in counts.encoding.bags] if counts.bags else []

    @property
    def vocabulary_(self) -> dict[str, np.ndarray]:
        """The tokens that have counts of their own, sorted, by text feature."""
        bags, names = self._model.counts.bags, self._model.schema.names
        tables = {names[j]: table for (j, gram), table in (bags.tables if bags else {}).items() if gram == WORDS}
        nothing = np.empty(0, object)
        return {name: np.sort(tables[name].vocabulary()) if name in tables else nothing for name in self.text_features_}

    @property
    def coarsened_features_(self) -> list[str]:
        """The features that were given fewer bins or categories, to fit ``max_table_size``."""
        return [self._model.schema.names[j] for j in self._model.coarsened]

    @property
    def table_size_(self) -> int:
        """The bytes that the counts take, at eight for each count, as ``max_table_size`` reckons them."""
        return int(self._model.nbytes)

    @property
    def n_kept_rows_(self) -> int:
        """How many raw rows the model, and any file of it, holds. Only a short stream of `partial_fit` has any."""
        return len(self._model.kept_rows or ())

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's mutual information with the class, scaled to sum to 1."""
        return importances(self._model)

    @property
    def edges_(self) -> list[tuple[str, str]]:
        """Each parent and child, by name. In AODE, A2DE and hidden naive Bayes, that is every pair."""
        names = self._model.schema.names
        return [(names[parent], names[child]) for parent, child in self._model.edges.tolist()]

    @property
    def dependencies_(self) -> np.ndarray:
        """The matrix of I(X_i; X_j | Y), in nats. The naive Bayes models have none."""
        return self._model.dependencies()

    @property
    def _encoders(self) -> dict[str, Any]:
        encoding = self._model.counts.encoding
        bags = set(encoding.bags)
        return {name: encoding.encoders[j] for j, name in enumerate(encoding.schema.names) if j not in bags}
