"""Averaged one- and two-dependence estimators (Webb, Boughton and Wang, 2005; Webb et al., 2012)."""

import numpy as np

from ..counting.layout import all_scopes
from ..counting.tables import Tables
from ..scoring.description import Form, Mixture, ScoreTables
from ..settings.classifiers import AveragedSettings
from .base import Model
from .network import naive_form


class Averaged(Model):
    """Each table holds a set of parents and one child."""

    settings: AveragedSettings
    settings_type, is_symmetric = AveragedSettings, True

    def form(self) -> Form:
        tables, smoothing, n_parents = self.counts.tables, self.smoothing, self.arity - 1
        naive = naive_form(self.counts.singles(), smoothing)
        if len(self.schema.names) < n_parents:
            return naive
        parents, alpha = tables.margins(all_scopes(len(self.schema.names), n_parents)), smoothing.alpha
        seen, min_count = parents.counts.sum(axis=1) / self.counts.totals.unit, self.settings.min_count
        is_frequent = seen > 0 if min_count <= 1 else seen >= min_count * (1 - 1e-12)  # fractional weights round
        return Mixture(
            log_prior=smoothing.log_prior,
            parents=parents,
            log_joints=self._log_joints(parents),
            is_parent=is_frequent & ~parents.per_row(self.counts.encoding.inert[parents.scopes].any(axis=1)),
            log_numerators=ScoreTables(tables, np.log(tables.counts + alpha), np.log(alpha), smoothing.unseen_term),
            pseudocounts=smoothing.pseudocounts,
            ignore_unseen=smoothing.ignore_unseen,
            fallback=naive,
        )

    def _log_joints(self, parents: Tables) -> np.ndarray:
        """log P(y, parents), for each row of the parents' tables."""
        alpha, class_counts = self.smoothing.alpha, self.smoothing.class_counts
        n_cells = len(class_counts) * (self.smoothing.pseudocounts[parents.scopes] / alpha).prod(axis=1)
        return np.log(parents.counts + alpha) - parents.per_row(np.log(class_counts.sum() + alpha * n_cells))[:, None]


class AODE(Averaged):
    kind, arity = "aode", 2


class A2DE(Averaged):
    kind, arity = "a2de", 3
