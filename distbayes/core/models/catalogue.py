"""Every kind of model, by the name that it has in files and on the command line."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .base import Model

# The classes are named rather than imported, so that the command can list them without loading Numba.
MODELS = {
    "weighted-kdb": "weighted.model.WeightedKDB",
    "nb": "naive.NaiveBayes",
    "tan": "tan.TAN",
    "kdb": "kdb.KDB",
    "aode": "averaged.AODE",
    "a2de": "averaged.A2DE",
    "hnb": "hidden.HiddenNaiveBayes",
    "flexible-nb": "flexible.model.FlexibleNaiveBayes",
    "multinomial-nb": "multinomial.model.Multinomial",
    "complement-nb": "multinomial.model.Complement",
    "bernoulli-nb": "multinomial.model.Bernoulli",
}


def model_type(kind: str) -> type["Model"]:
    module, _, name = MODELS[kind].rpartition(".")
    return getattr(import_module(f".{module}", __package__), name)
