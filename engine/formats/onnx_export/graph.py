"""Writing an ONNX graph as arithmetic on tensors.

Plain values become constants: Python's and NumPy's widest floats as float32, and whole numbers as
int64. ONNX converts no types by itself, so write `2.0` beside a float tensor.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FLOAT, INTEGER, BOOLEAN = TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL
OPSET = 18
_IR_VERSION = 8
_END = 2**31


def _binary(operator: str, swapped: bool = False) -> Callable[["Tensor", Any], "Tensor"]:
    return lambda self, other: self.graph.op(operator, *[self, other][:: -1 if swapped else 1])


@dataclass(frozen=True, eq=False)
class Tensor:
    graph: "Graph"
    name: str

    # Makes NumPy leave `array * tensor` to us.
    __array_ufunc__ = None
    __add__, __radd__ = _binary("Add"), _binary("Add", True)
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", True)
    __mul__, __rmul__ = _binary("Mul"), _binary("Mul", True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", True)
    __matmul__, __rmatmul__ = _binary("MatMul"), _binary("MatMul", True)
    __gt__, __ge__, __lt__ = _binary("Greater"), _binary("GreaterOrEqual"), _binary("Less")
    __and__ = _binary("And")
    at_least, at_most = _binary("Max"), _binary("Min")

    def op(self, operator: str, *others: Any, **attributes: Any) -> "Tensor":
        return self.graph.op(operator, self, *others, **attributes)

    def take(self, indices: Any, axis: int = 0) -> "Tensor":
        return self.op("Gather", indices, axis=axis)

    def part(self, start: int, end: int = _END, axis: int = 0) -> "Tensor":
        return self.op("Slice", [start], [end], [axis])

    def reshape(self, *shape: int) -> "Tensor":
        return self.op("Reshape", np.array(shape, np.int64))

    def cast(self, kind: int) -> "Tensor":
        return self.op("Cast", to=kind)

    def reduce(self, how: str, *axes: int, keep: bool = False) -> "Tensor":
        """`how` is Sum, Mean, Min, Max, Prod, L1 or L2. With no axes, over all of them."""
        return self.op(f"Reduce{how}", *([axes] if axes else []), keepdims=int(keep))

    def where(self, then: Any, otherwise: Any) -> "Tensor":
        return self.op("Where", then, otherwise)


@dataclass(eq=False)
class Graph:
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    inputs: list[onnx.ValueInfoProto] = field(default_factory=list)
    numbers: "count[int]" = field(default_factory=count)

    def input(self, name: str, kind: int, shape: Sequence[int | str]) -> Tensor:
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return Tensor(self, name)

    def constant(self, value: Any) -> Tensor:
        if isinstance(value, Tensor):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        return self.op("Constant", value=numpy_helper.from_array(array))

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> Tensor:
        return self._node(operator, inputs, 1, attributes)[0]

    def loop(
        self,
        times: Tensor,
        begin: Tensor,
        state: Sequence[Any],
        step: Callable[..., Sequence[Tensor]],
    ) -> list[Tensor]:
        """Run `go_on, *state = step(round, *state)` at most `times`, and not at all unless `begin`.

        The state is float arrays of fixed shapes, and its last value is returned.
        """
        kinds = [(INTEGER, ()), (BOOLEAN, ()), *((FLOAT, np.shape(each)) for each in state)]
        outer, self.nodes = self.nodes, []
        taken = [self._fresh("carried") for _ in kinds]
        given = [each.op("Identity") for each in step(taken[0], *taken[2:])]
        inputs, outputs = (
            [helper.make_tensor_value_info(t.name, *kind) for t, kind in zip(*side, strict=True)]
            for side in ((taken, kinds), (given, kinds[1:]))
        )
        body, self.nodes = helper.make_graph(self.nodes, "step", inputs, outputs), outer
        return self._node("Loop", [times, begin, *state], len(state), {"body": body})

    def finish(self, name: str, **outputs: tuple[Tensor, Sequence[int]]) -> onnx.ModelProto:
        """The model with these float outputs, each given with its shape."""
        declared = []
        for output, (tensor, shape) in outputs.items():
            self.nodes.append(helper.make_node("Identity", [tensor.name], [output]))
            declared.append(helper.make_tensor_value_info(output, FLOAT, shape))
        return helper.make_model(
            helper.make_graph(self.nodes, name, self.inputs, declared),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=_IR_VERSION,
            producer_name="Shapewright",
        )

    def _fresh(self, stem: str) -> Tensor:
        return Tensor(self, f"{stem}_{next(self.numbers)}")

    def _node(
        self, operator: str, inputs: Sequence[Any], results: int, attributes: dict[str, Any]
    ) -> list[Tensor]:
        names = [self.constant(each).name for each in inputs]
        outputs = [self._fresh(operator) for _ in range(results)]
        node = helper.make_node(operator, names, [each.name for each in outputs], **attributes)
        self.nodes.append(node)
        return outputs
