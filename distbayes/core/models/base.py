"""What every fitted model is: settings and raw counts, from which its scores are derived."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ..contracts.aggregate import Learner
from ..counting.counts import Counting, Counts
from ..counting.documents import Document, dump_counts, ensure, load_counts
from ..counting.layout import all_scopes
from ..counting.subtraction import subtract
from ..data.kept_rows import KeptRows
from ..data.schema import Schema
from ..learning.checks import warn_of_unlabelled
from ..learning.passes import count_all
from ..learning.priors import check_class_settings, positive_class, prior_shift
from ..learning.structure import conditional_mutual_information, mutual_information
from ..scoring.description import Form, RawTerm, Scores, Threshold
from ..scoring.novelty import NoveltyWatch
from ..scoring.scorer import Scorer
from ..scoring.smoothing import Smoothing
from ..settings.classifiers import AUTO_CATEGORIES, Settings
from ..settings.values import parse_size
from ..text.additive import multinomial_term
from ..text.counting import TokenCounting, TokenCounts
from ..text.shrinkage import ShrunkenTokens
from ..text.term import BagTerm


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """A fitted classifier, which never changes. A subclass adds a field for each other thing that it learns."""

    settings: Settings
    counts: Counts
    kept_rows: KeptRows | None = field(default=None, kw_only=True)  # of a stream that is still short

    kind: ClassVar[str]  # its name in files and on the command line
    settings_type: ClassVar[type[Settings]]
    arity: ClassVar[int]  # the model counts every set of this many features, unless it has its own `scopes`
    is_symmetric: ClassVar[bool] = False  # whether every feature is a parent of every other
    has_choices: ClassVar[bool] = True  # whether a fit chooses cuts, pooling or a structure, which updates then keep
    auto_categories: ClassVar[int] = AUTO_CATEGORIES  # what max_categories="auto" stands for
    word_pairs: ClassVar[bool] = False  # whether it counts the pairs of neighbouring words in text

    def __post_init__(self) -> None:
        self.counts.tables.store.sort()  # so that the model does not depend on the order of the rows

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the fields but for any raw rows. Cached properties are left out, and computed again on demand."""
        return {part.name: getattr(self, part.name) for part in fields(self)} | {"kept_rows": None}

    # Learning

    @classmethod
    def learn(cls, schema: Schema, settings: Any) -> Learner[Self]:
        return cls.of_counts((yield from count_all(schema, settings, cls.arity)), settings)

    @classmethod
    def of_counts(cls, counts: Counts, settings: Any) -> Self:
        """The model, with whatever structure the counts imply."""
        return cls(settings, counts)

    # Scoring

    @abstractmethod
    def form(self) -> Form:
        """The score of a row, given its codes. `scores` adds the term of any text features to it."""

    def raw_terms(self) -> list[RawTerm]:
        """The parts of its score that need raw values rather than codes, such as kernel densities."""
        return []

    @cached_property
    def bag_term(self) -> BagTerm | None:
        """What the features of text, lists or counts add to the score, if there are any."""
        if not (counts := self.counts).bags:
            return None
        return multinomial_term(counts.bags, counts.classes, counts.encoding, self.smoothing.alpha, counts.totals.unit)

    def scores(self) -> Scores:
        classes, smoothing = self.counts.classes, self.smoothing
        positive, threshold = positive_class(self.settings, classes), self.settings.threshold
        return Scores(
            encoding=self.counts.encoding,
            n_classes=len(classes),
            form=self.form(),
            raw_terms=self.raw_terms() + ([self.bag_term] if self.bag_term else []),
            prior_shift=prior_shift(self.settings, classes, smoothing.class_counts, smoothing.log_prior),
            refuse_unseen=self.settings.handle_unknown == "error",
            threshold=None if positive is None or threshold is None else Threshold(positive, float(threshold)),
        )

    @cached_property
    def scorer(self) -> Scorer:
        # The scorer refers to a copy of the model, since a reference cycle would keep the memory of both alive.
        return Scorer(self.scores(), NoveltyWatch(self.counts, replace(self).information))

    @cached_property
    def smoothing(self) -> Smoothing:
        return Smoothing.of(self.counts, self.settings)

    # Describing

    @property
    def schema(self) -> Schema:
        return self.counts.encoding.schema

    @property
    def scopes(self) -> np.ndarray:
        """The features of each of its tables."""
        return all_scopes(len(self.schema.names), self.arity)

    @property
    def nbytes(self) -> int:
        return self.counts.tables.budgeted_bytes + (self.counts.bags.nbytes if self.counts.bags else 0)

    @property
    def coarsened(self) -> list[int]:
        """The features that were summarised less finely than usual, to fit the memory budget."""
        return list(self.counts.encoding.coarsened)

    @property
    def edges(self) -> np.ndarray:
        """Each parent and child."""
        n_features = len(self.schema.names)
        return np.argwhere(~np.eye(n_features, dtype=bool)) if self.is_symmetric else np.empty((0, 2), np.int64)

    def bag_treatments(self) -> dict[int, str]:
        """How each feature of text, lists or counts is taken, in a few words."""
        bags = self.counts.bags
        return {j: bags.treatment(j) for j in self.counts.encoding.bags} if bags else {}

    def token_counts(self, feature: int) -> TokenCounts:
        assert self.counts.bags
        return self.counts.bags.token_counts(self.counts.classes, feature)

    def information(self) -> np.ndarray:
        """I(X_i; Y) for each feature."""
        information, counts = mutual_information(self.counts), self.counts
        if counts.bags:
            tokens = ShrunkenTokens(counts.bags, counts.encoding, counts.classes, counts.totals.unit)
            for j, of_text in tokens.information(counts.class_counts()):
                information[j] = of_text
        return information

    def dependencies(self) -> np.ndarray:
        """I(X_i; X_j | Y) for each pair of features."""
        if self.arity < 2:
            raise AttributeError(
                "Naive Bayes counts no pairs of features, so it knows no dependencies. Fit TAN or AODE for those."
            )
        tables = self.counts.tables
        pairs = tables if self.arity == 2 else tables.margins(all_scopes(len(self.schema.names), 2))
        return conditional_mutual_information(replace(self.counts, tables=pairs))

    # Updating

    def counting(self) -> Counting:
        """The aggregate that counts more rows as these were counted."""
        budget = parse_size(self.settings.max_table_size)
        encoding = self.counts.encoding
        tokens = TokenCounting(self.schema, encoding.bags, self.word_pairs, budget) if self.counts.bags else None
        return Counting(encoding, self.counts.classes, self.scopes, budget, tokens=tokens)

    def with_counts(self, counts: Counts) -> Self:
        """The model of other counts. A subclass whose structure updates must keep overrides this."""
        return self.of_counts(counts, self.settings)

    def with_rows(self) -> Learner[Self]:
        """The model of its own rows and those that this learner is run on."""
        counting = self.counting()
        return self.with_counts(counting.merge(self.counts, (yield counting)))

    def without_rows(self) -> Learner[Self]:
        """The model of its own rows less those that this learner is run on."""
        counting = self.counting()
        removed = yield counting
        warn_of_unlabelled(removed.totals.unlabelled, self.counts.classes.name)
        if not removed.totals.rows:
            return self
        keep_classes = self.settings.class_prior is not None or isinstance(self.settings.class_weight, Mapping)
        rest = subtract(self.counts, removed, counting.budget, keep_classes)
        if counting.tokens and self.counts.bags:
            rest = replace(rest, bags=counting.tokens.subtract(self.counts.bags, removed.bags, rest.classes))
        return self.with_counts(rest)

    def with_model(self, other: Self) -> Self:
        """The model of the rows of both."""
        return self.with_counts(self.counting().merge(self.counts, other.counts))

    # Saving

    def to_document(self) -> Document:
        """The counts and whatever else was learned, as plain values and arrays."""
        learned = [part.name for part in fields(self) if part.name not in Model.__dataclass_fields__]
        return {"counts": dump_counts(self.counts), "learned": {name: getattr(self, name) for name in learned}}

    @classmethod
    def from_document(cls, document: Document, settings: Any) -> Self:
        """The inverse of `to_document`. `document["version"]` is the format that it was written in."""
        return cls(settings, load_counts(document["counts"]), **document["learned"])

    def check_parts(self) -> None:
        """Raise a ValueError unless the parts of a model that was read from a file fit each other."""
        ensure(np.array_equal(self.counts.tables.scopes, self.scopes), "tables and structure")
        check_class_settings(self.settings, self.counts.classes)
