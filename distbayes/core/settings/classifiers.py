"""The settings of each classifier."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from .declaration import Declaration, Shapes, declarations, setting
from .parsing import parse_class_weight, parse_flag, parse_list, parse_value
from .values import (
    are_class_weights,
    are_columns,
    are_probabilities,
    is_count,
    is_flag,
    is_list,
    is_number,
    is_one_of,
    is_plain_label,
    parse_size,
)

AUTO_CATEGORIES = 256
MIN_BANDWIDTH = 1e-3

Bandwidth = Literal["auto", "john-langley", "silverman"] | float


@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    """What every classifier takes."""

    alpha: float = setting(
        1.0,
        Shapes.SCORES,
        "Additive smoothing.",
        accepts="above 0",
        is_valid=lambda alpha: is_number(alpha, 1e-100, 1e100),
    )
    class_prior: Sequence[float] | None = setting(
        None,
        Shapes.SCORES,
        "Rescales the posterior to this prior, given in the order of the sorted classes.",
        accepts="a list of probabilities that sum to 1",
        is_valid=lambda prior: prior is None or are_probabilities(prior),
        from_text=parse_list,
    )
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = setting(
        None,
        Shapes.SCORES,
        "Multiplies each class's prior by its weight, 1 unless given. 'balanced' makes the classes equally likely.",
        accepts="'balanced', or classes with weights of 0 or more (on the command line, as in yes=5,no=1)",
        is_valid=lambda weights: is_one_of(weights, "balanced", None) or are_class_weights(weights),
        from_text=parse_class_weight,
    )
    pos_label: str | float | None = setting(
        None,
        Shapes.SCORES,
        "Of two classes, the one to flag, which thresholds and curves refer to. By default, the one that sorts last.",
        accepts="a class, as a number, a boolean or text",
        is_valid=lambda label: label is None or is_plain_label(label),
        from_text=str,
    )
    threshold: float | None = setting(
        None,
        Shapes.SCORES,
        "Of two classes, predicts the positive one from this probability up, rather than whichever is likelier.",
        accepts="from 0 to 1",
        is_valid=lambda threshold: threshold is None or is_number(threshold, 0, 1),
    )
    exclude: Sequence[str] | None = setting(
        None,
        Shapes.ENCODING,
        "Columns that are not to be features, such as identifiers.",
        accepts="a list of column names",
        is_valid=lambda listed: listed is None or (is_list(listed) and all(isinstance(name, str) for name in listed)),
        column_option="--exclude",
    )
    categorical_features: Sequence[str | int] | None = setting(
        None,
        Shapes.ENCODING,
        "Numeric columns to take as categories.",
        accepts="a list of column names or positions",
        is_valid=lambda listed: listed is None or are_columns(listed),
        column_option="--categorical",
    )
    text_features: Sequence[str | int] | Literal["auto"] | None = setting(
        "auto",
        Shapes.ENCODING,
        "Columns of free text, each taken as a bag of words. 'auto' finds those of varied values of several words.",
        accepts="'auto', None or a list of column names or positions",
        is_valid=lambda listed: is_one_of(listed, "auto", None) or are_columns(listed),
        from_text=lambda text: parse_value(text) if text.lower() in ("auto", "none") else text.split(","),
    )
    max_categories: int | Literal["auto"] | None = setting(
        "auto",
        Shapes.ENCODING,
        "How many of a column's most frequent values to keep. The rest are pooled into one category.",
        accepts="'auto', None or 1 or more",
        is_valid=lambda cap: is_one_of(cap, "auto", None) or is_count(cap, 1),
    )
    handle_unknown: Literal["ignore", "smooth", "error"] = setting(
        "ignore",
        Shapes.SCORES,
        "Whether a value not seen in training is left out of the score, scored as a count of zero, or refused.",
        accepts="one of ('ignore', 'smooth', 'error')",
        is_valid=lambda mode: is_one_of(mode, "ignore", "smooth", "error"),
    )
    max_table_size: int | str = setting(
        "512MB",
        Shapes.ENCODING,
        "The most memory that one copy of the counts may take. Settings left on 'auto' shrink to fit it.",
        accepts="a number of bytes or a size such as '512MB'",
        is_valid=lambda size: parse_size(size) > 0,
        is_limit=True,
    )


@dataclass(kw_only=True, eq=False, repr=False)
class DiscreteSettings(Settings):
    """What the classifiers that turn every column into categories take."""

    n_bins: int | Literal["auto"] | None = setting(
        "auto",
        Shapes.ENCODING,
        "How numeric columns are cut: where the class changes ('auto'), into this many quantiles, or not at all.",
        accepts="'auto', None or from 2 to 1,000,000",
        is_valid=lambda n_bins: is_one_of(n_bins, "auto", None) or is_count(n_bins, 2, 1_000_000),
    )


def _most_parents(default: int) -> Any:
    return setting(
        default,
        Shapes.STRUCTURE,
        "The most parents that a feature may have, in the KDB models.",
        accepts="a whole number, 0 or more",
        is_valid=lambda k: is_count(k, 0),
    )


@dataclass(eq=False, repr=False)
class KDBSettings(DiscreteSettings):
    k: int = _most_parents(2)


@dataclass(eq=False, repr=False)
class WeightedSettings(KDBSettings):
    k: int = _most_parents(5)


@dataclass(kw_only=True, eq=False, repr=False)
class AveragedSettings(DiscreteSettings):
    min_count: float = setting(
        1,
        Shapes.SCORES,
        "How often values must have been seen to act as parents, in AODE and A2DE.",
        accepts="a number",
        is_valid=is_number,
    )


@dataclass(eq=False, repr=False)
class FlexibleSettings(Settings):
    bandwidth: Bandwidth = setting(
        "auto",
        Shapes.SCORES,
        "The width of flexible naive Bayes's kernels: a rule, or a number of the feature's standard deviations.",
        accepts="'auto', 'john-langley', 'silverman' or above 0",
        is_valid=lambda rule: is_one_of(rule, "auto", "john-langley", "silverman") or (is_number(rule) and rule > 0),
    )
    min_bandwidth: float = setting(
        MIN_BANDWIDTH,
        Shapes.SCORES,
        "The least width of those kernels, in standard deviations of the feature.",
        accepts="above 0",
        is_valid=lambda width: is_number(width, 1e-30),
    )


@dataclass(kw_only=True, eq=False, repr=False)
class CountSettings(Settings):
    """What the classifiers of counts take. A class variable fixes a setting that does not apply."""

    categorical_features: ClassVar[None] = None  # type: ignore[misc]
    text_features: ClassVar[None] = None  # type: ignore[misc]
    max_categories: ClassVar[None] = None  # type: ignore[misc]
    handle_unknown: ClassVar[Literal["ignore"]] = "ignore"  # type: ignore[misc]


@dataclass(kw_only=True, eq=False, repr=False)
class MultinomialSettings(CountSettings):
    fit_prior: bool | Literal["smoothed"] = setting(
        True,
        Shapes.SCORES,
        "Whether the prior of a model of counts is each class's share of the rows, equal, or smoothed as in MLlib.",
        accepts="True, False or 'smoothed'",
        is_valid=lambda choice: is_flag(choice) or is_one_of(choice, "smoothed"),
        from_text=parse_flag,
    )


@dataclass(kw_only=True, eq=False, repr=False)
class ComplementSettings(CountSettings):
    norm: bool = setting(
        False,
        Shapes.SCORES,
        "Whether complement naive Bayes scales each class's weights to sum to 1.",
        accepts="True or False",
        is_valid=is_flag,
        from_text=parse_flag,
    )


@dataclass(kw_only=True, eq=False, repr=False)
class BernoulliSettings(MultinomialSettings):
    binarize: float | None = setting(
        0.0,
        Shapes.ENCODING,
        "The count above which Bernoulli naive Bayes takes a column as present. None is for counts of 0 and 1.",
        accepts="None, or 0 or more",
        is_valid=lambda threshold: threshold is None or is_number(threshold, 0),
    )


def all_declarations(shapes: Shapes | None = None) -> dict[str, Declaration]:
    """Every setting that some classifier takes, by name."""

    def with_subclasses(settings_type: type[Settings]) -> Iterator[type]:
        yield settings_type
        for subclass in settings_type.__subclasses__():
            if subclass.__module__ == __name__:  # the estimators inherit their settings too
                yield from with_subclasses(subclass)

    return dict(item for type_ in with_subclasses(Settings) for item in declarations(type_, shapes).items())
