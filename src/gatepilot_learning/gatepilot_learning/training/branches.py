"""Lets a flight skip the part of an exported network that it has no use for just then."""

import numpy as np
from onnx import GraphProto, TensorProto, helper, numpy_helper


def add_switch(graph: GraphProto, switch: str, output: str) -> None:
    """Adds a Boolean input. While it is false, `output` is zeros and whatever only it needs is not computed."""
    needed = {other.name for other in graph.output if other.name != output}
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(node.input, node.output)
    (described,) = (given for given in graph.output if given.name == output)
    shape = [side.dim_value for side in described.type.tensor_type.shape.dim]

    def branch(name: str, nodes: list, weights: list) -> GraphProto:
        return helper.make_graph(
            nodes, name, [], [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)], weights
        )

    # The weights move too: onnxruntime optimises a convolution only with weights of the same graph.
    nodes = [node for node in graph.node if not needed.intersection(node.output)]
    weights = [weight for weight in graph.initializer if weight.name not in needed]
    computed = branch(f"{output}_computed", nodes, weights)
    computed.node[-1].output[0] = computed.name
    zeros = numpy_helper.from_array(np.zeros(shape, np.float32))
    skipped = branch(f"{output}_skipped", [helper.make_node("Constant", [], [f"{output}_skipped"], value=zeros)], [])
    unknown = [info for info in graph.value_info if info.name not in needed]
    for holder, moved in ((graph.node, nodes), (graph.initializer, weights), (graph.value_info, unknown)):
        for part in moved:
            holder.remove(part)
    graph.node.append(helper.make_node("If", [switch], [output], then_branch=computed, else_branch=skipped))
    graph.input.append(helper.make_tensor_value_info(switch, TensorProto.BOOL, []))
