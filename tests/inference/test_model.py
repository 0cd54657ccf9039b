import json

import onnx
import pytest

from gatepilot_bringup.profiles import model_path
from gatepilot_core.errors import GatepilotError
from gatepilot_inference.model import Model


def rewritten(tmp_path, change):
    proto = onnx.load(model_path("cmvae"))
    card = change(json.loads(proto.metadata_props[0].value))
    onnx.helper.set_model_props(proto, {"gatepilot": json.dumps(card)} if card else {})
    onnx.save(proto, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


@pytest.mark.parametrize("kept", [0, 10, 100_000])
def test_a_cut_file_is_refused(tmp_path, kept):
    (path := tmp_path / "model.onnx").write_bytes(model_path("cmvae").read_bytes()[:kept])
    with pytest.raises(GatepilotError, match=r"model\.onnx is corrupt"):
        Model(path)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(GatepilotError, match="No such file"):
        Model(tmp_path / "model.onnx")


def test_a_file_with_damaged_weights_is_refused(tmp_path):
    content = bytearray(model_path("cmvae").read_bytes())
    content[len(content) // 2] ^= 0x40
    (path := tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(GatepilotError, match="corrupt"):
        Model(path)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda card: None, "no gatepilot metadata"),
        (lambda card: card | {"format_version": 99}, "format 99: upgrade"),
        (lambda card: card | {"kind": "tracking"}, "inputs and outputs"),
    ],
)
def test_wrong_metadata_is_refused(tmp_path, change, complaint):
    with pytest.raises(GatepilotError, match=complaint):
        Model(rewritten(tmp_path, change))
