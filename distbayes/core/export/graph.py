"""Writing an ONNX graph as if it were NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

OPSETS = {"": 17, "ai.onnx.ml": 2}  # old enough for the runtimes that are deployed
IR_VERSION = 8


class Graph:
    """Collects nodes. The names that it makes up all start with `prefix`."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.row_values = 0  # how many are looked up for each row, as a measure of the memory that a row takes
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def add_input(self, name: str, dtype: Any, shape: Sequence[int | str], description: str = "") -> "Tensor":
        self._inputs.append(helper.make_tensor_value_info(name, _onnx_type(dtype), shape, description))
        return Tensor(self, name)

    def add_output(
        self, name: str, tensor: "Tensor", dtype: Any, shape: Sequence[int | str], description: str = ""
    ) -> None:
        self._nodes.append(helper.make_node("Identity", [tensor.name], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, _onnx_type(dtype), shape, description))

    def constant(self, value: Any) -> "Tensor":
        """Python's integers and floats become 64 bits wide."""
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"{self.prefix}c{len(self._constants)}"))
        return Tensor(self, self._constants[-1].name)

    def apply(self, operator: str, *operands: Any, **attributes: Any) -> "Tensor":
        """Add a node. An operand that is not a `Tensor` is a constant."""
        inputs = [(own if isinstance(own, Tensor) else self.constant(own)).name for own in operands]
        output = f"{self.prefix}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return Tensor(self, output)

    def to_proto(self, name: str) -> GraphProto:
        return helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants)

    def translate(self, tensor: "Tensor", keys: np.ndarray, values: np.ndarray, default: int) -> "Tensor":
        """Look integers or text up in a hash table of integers."""
        result = self.apply("LabelEncoder", tensor, domain="ai.onnx.ml", default_int64=default)
        attributes = self._nodes[-1].attribute  # filled directly, since `make_node` inspects each of millions of keys
        if keys.dtype == object:
            attributes.append(helper.make_attribute("keys_strings", keys.tolist()))
        else:
            attributes.add(name="keys_int64s", type="INTS", ints=keys.tolist())
        attributes.add(name="values_int64s", type="INTS", ints=values.tolist())
        return result


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value in a graph. Operators add nodes, and do not convert types."""

    graph: Graph
    name: str

    def apply(self, operator: str, *operands: Any, **attributes: Any) -> "Tensor":
        return self.graph.apply(operator, self, *operands, **attributes)

    def __add__(self, other: Any) -> "Tensor":
        return self.apply("Add", other)

    def __sub__(self, other: Any) -> "Tensor":
        return self.apply("Sub", other)

    def __mul__(self, other: Any) -> "Tensor":
        return self.apply("Mul", other)

    def __truediv__(self, other: Any) -> "Tensor":
        """Integers are divided with the remainder dropped, toward zero."""
        return self.apply("Div", other)

    def __mod__(self, other: Any) -> "Tensor":
        """As in Python, the remainder has the sign of the divisor."""
        return self.apply("Mod", other)

    def __lt__(self, other: Any) -> "Tensor":
        return self.apply("Less", other)

    def __ge__(self, other: Any) -> "Tensor":
        return self.apply("GreaterOrEqual", other)

    def __or__(self, other: Any) -> "Tensor":
        return self.apply("Or", other)

    def __invert__(self) -> "Tensor":
        return self.apply("Not")

    def astype(self, dtype: Any) -> "Tensor":
        return self.apply("Cast", to=_onnx_type(dtype))

    def take(self, indices: Any, axis: int = 0) -> "Tensor":
        return self.apply("Gather", indices, axis=axis)

    def pick_from(self, array: np.ndarray) -> "Tensor":
        """`array[self]`"""
        return self.graph.apply("Gather", array, self)

    def choose(self, if_true: Any, if_false: Any) -> "Tensor":
        """`np.where(self, if_true, if_false)`"""
        return self.apply("Where", if_true, if_false)

    def sum(self, axis: int) -> "Tensor":
        return self.apply("ReduceSum", [axis], keepdims=0)

    def expand_dims(self, *axes: int) -> "Tensor":
        return self.apply("Unsqueeze", axes)

    def length(self, axis: int) -> "Tensor":
        """The length of an axis, as a list of one number."""
        return self.apply("Shape", start=axis, end=axis + 1)

    def reshape(self, *shape: "int | Tensor") -> "Tensor":
        if not any(isinstance(length, Tensor) for length in shape):
            return self.apply("Reshape", shape)
        lengths = [length if isinstance(length, Tensor) else [length] for length in shape]
        return self.apply("Reshape", self.graph.apply("Concat", *lengths, axis=0), allowzero=1)


def concatenate(tensors: Sequence[Tensor]) -> Tensor:
    """Along the first axis."""
    return tensors[0].apply("Concat", *tensors[1:], axis=0) if len(tensors) > 1 else tensors[0]


def _onnx_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
