"""Every kind of model, by the name that it has in files and on the command line."""

from .averaged import A2DE, AODE
from .base import Model
from .flexible.model import FlexibleNaiveBayes
from .hidden import HiddenNaiveBayes
from .kdb import KDB
from .naive import NaiveBayes
from .tan import TAN
from .weighted.model import WeightedKDB

MODELS: dict[str, type[Model]] = {
    model.kind: model for model in (WeightedKDB, NaiveBayes, TAN, KDB, AODE, A2DE, HiddenNaiveBayes, FlexibleNaiveBayes)
}
