"""A trained network, written as a model file and checked against itself."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from gatepilot_core.errors import GatepilotError
from gatepilot_core.files import whole_file
from gatepilot_inference.card import BLANK_CHECKSUM, CHECKSUM_KEY, METADATA_KEY, ModelCard, checksum
from gatepilot_inference.model import Model
from gatepilot_learning.training import team
from gatepilot_learning.training.branches import add_switch
from gatepilot_learning.training.loop import save_weights

TOLERANCE = 1e-4


def export(network: nn.Module, card: ModelCard, example: tuple[np.ndarray, ...], path: Path) -> None:
    """Writes `path`, and beside it the weights for further training. `example` is one real set of inputs."""
    team.by_leader(lambda: _write(network, card, example, path))


def _write(network: nn.Module, card: ModelCard, example: tuple[np.ndarray, ...], path: Path) -> None:
    inputs, outputs = card.signature
    tensors = tuple(map(torch.tensor, example))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(), tensors, input_names=inputs, output_names=outputs, opset_version=18, verbose=False
        )
    assert program is not None
    proto = program.model_proto
    graph = proto.graph
    for part in (graph, *graph.node, *graph.value_info, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with the paths of the machine that trained it
    for switch, output in card.switches.items():
        add_switch(graph, switch, output)
    proto.ir_version = 9  # older onnxruntimes refuse a later one, and nothing here needs it
    onnx.helper.set_model_props(proto, {METADATA_KEY: card.model_dump_json(), CHECKSUM_KEY: BLANK_CHECKSUM})
    content = proto.SerializeToString()
    with whole_file(path) as partial:
        partial.write_bytes(content.replace(BLANK_CHECKSUM.encode(), checksum(content).encode()))
        if not (gap := disagreement(network, Model(partial), example)) <= TOLERANCE:
            raise GatepilotError(f"the exported network differs from the trained one by {gap:.2g}, so it was not kept")
    save_weights(path.with_suffix(".safetensors"), network.state_dict())


def disagreement(network: nn.Module, model: Model, example: tuple[np.ndarray, ...]) -> float:
    """The largest difference between the outputs of torch and of onnxruntime."""
    with torch.no_grad():
        expected = network(*map(torch.tensor, example))
    switched_on = dict.fromkeys(model.card.switches, np.array(True))
    found = model.run(**dict(zip(model.card.signature[0], example, strict=True)), **switched_on)
    gaps = [np.abs(ours.numpy(force=True) - theirs).max() for ours, theirs in zip(expected, found, strict=True)]
    return float(np.max(gaps))
