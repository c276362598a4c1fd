"""The whole graph: raw columns in, and each row's label and probabilities out."""

import json
import reprlib

import numpy as np
from google.protobuf.message import EncodeError
from onnx import helper

from ..contracts.version import __version__
from ..encoding.classes import Classes
from ..encoding.derived import column_features, column_sizes
from ..encoding.encoders import UNCUT
from ..scoring.description import Chains, Scores
from .codes import encoded, refusing_unseen
from .forms import scores_of
from .graph import IR_VERSION, OPSETS, Graph, Tensor
from .inputs import LABEL, PROBABILITIES, inputs_of
from .scopes import Codes
from .tables import too_large

_VALUES_PER_BLOCK = 1 << 15  # looked up at a time, so that a block's tensors stay in cache


def to_onnx(scores: Scores, classes: Classes, missing_text: str) -> bytes:
    """The contents of the file."""
    _refuse_raw_terms(scores)
    encoding, inputs, labels = scores.encoding, inputs_of(scores.encoding, missing_text), _labels(classes)
    graph = Graph(prefix=_unused_prefix([own.name for own in inputs]))
    columns = [graph.add_input(own.name, own.dtype, ["rows"], own.description) for own in inputs]
    derived = scores.form.derived if isinstance(scores.form, Chains) else ()
    codes, sizes = encoded(columns, inputs, encoding.encoders, derived), column_sizes(encoding, derived)
    if scores.refuse_unseen:
        codes = refusing_unseen(codes, [encoding.schema.names[j] for j in column_features(encoding, derived)], sizes)
    totals = _scores_in_blocks(scores, codes, sizes)
    if scores.prior_shift is not None:
        totals = totals + scores.prior_shift
    probabilities = totals.apply("Softmax", axis=1)
    if scores.threshold is None:
        predicted = totals.apply("ArgMax", axis=1, keepdims=0)
    else:
        positive = scores.threshold.positive
        is_flagged = (probabilities.take(positive, axis=1) >= scores.threshold.probability).astype(np.int64)
        predicted = is_flagged.pick_from(np.array([1 - positive, positive]))
    graph.add_output(LABEL, predicted.pick_from(labels), labels.dtype, ["rows"], "The predicted class.")
    description = "The probability of each class, in the order of the metadata's 'classes'."
    graph.add_output(PROBABILITIES, probabilities.astype(np.float32), np.float32, ["rows", len(labels)], description)
    return _serialised(graph, {"classes": json.dumps(labels.tolist()), "missing_text": missing_text})


def _refuse_raw_terms(scores: Scores) -> None:
    if not scores.raw_terms:
        return
    names, encoders = scores.encoding.schema.names, scores.encoding.encoders
    if densities := [name for name, encoder in zip(names, encoders, strict=True) if encoder == UNCUT]:
        raise ValueError(
            f"Columns {reprlib.repr(densities)} are scored by kernel densities, which cannot be exported exactly. "
            "Fit a classifier that cuts numbers into bins, such as WeightedKDBClassifier."
        )
    raise ValueError(
        f"Columns {reprlib.repr([names[j] for j in scores.encoding.bags])} are scored as bags of words, items or "
        "counts, which cannot be exported. Fit without them, or take text as categories with text_features=None."
    )


def _labels(classes: Classes) -> np.ndarray:
    """The classes in a type that every runtime has. Times are microseconds, as they are in the inputs."""
    values = classes.categories.values
    if values.dtype != object:
        return classes.labels if classes.labels.dtype.kind in "bf" else values
    try:
        return np.array([value if isinstance(value, str) else value.decode() for value in values], object)
    except UnicodeDecodeError as error:
        raise ValueError(f"The label {classes.name!r} holds {error.object!r}, and ONNX takes only UTF-8.") from None


def _unused_prefix(names: list[str]) -> str:
    prefix = "/"
    while any(name.startswith(prefix) for name in names):
        prefix += "/"
    return prefix


def _scores_in_blocks(scores: Scores, codes: Tensor, sizes: np.ndarray) -> Tensor:
    """Every table is looked up at once, so the rows are taken a block at a time to bound the memory."""
    body = Graph(prefix=f"{codes.graph.prefix}block/")
    block = Codes(body.add_input(f"{body.prefix}codes", np.int64, [len(sizes), "block"]), sizes)
    body.add_output(f"{body.prefix}scores", scores_of(scores.form, block), np.float64, ["block", scores.n_classes])
    most_rows = max(4, _VALUES_PER_BLOCK // max(body.row_values, 1))

    # Blocks must be of one length, and there must be one even for no rows, so the last is padded with zeros.
    n_rows = codes.length(axis=1)
    n_blocks = n_rows / most_rows + 1
    block_rows = ((n_rows + n_blocks - 1) / n_blocks).apply("Max", 1)
    padding = codes.graph.apply("Concat", [0, 0, 0], n_blocks * block_rows - n_rows, axis=0)
    blocks = codes.apply("Pad", padding).reshape(len(sizes), n_blocks, block_rows).apply("Transpose", perm=[1, 0, 2])
    results = blocks.apply("Scan", body=body.to_proto("block"), num_scan_inputs=1)
    return results.reshape(-1, scores.n_classes).apply("Slice", [0], n_rows)


def _serialised(graph: Graph, metadata: dict[str, str]) -> bytes:
    model = helper.make_model(
        graph.to_proto("distbayes"),
        opset_imports=[helper.make_opsetid(domain, version) for domain, version in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name="distbayes",
        producer_version=__version__,
    )
    helper.set_model_props(model, metadata)
    try:
        return model.SerializeToString()
    except EncodeError:
        raise too_large(2**31) from None
