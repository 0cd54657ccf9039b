"""A model file, opened and checked."""

import json
from pathlib import Path

import numpy as np
import onnxruntime

from gatepilot_core.errors import GatepilotError
from gatepilot_inference.card import CHECKSUM_KEY, FORMAT_VERSION, METADATA_KEY, ModelCard, checksum


class Model:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # More threads spin between frames, and cost a core to save a fraction of a millisecond.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            content = path.read_bytes()
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except OSError as error:
            raise GatepilotError(f"cannot read the model {path}: {error.strerror}") from None
        except Exception:  # onnxruntime's errors share no narrower base
            raise GatepilotError(f"the model {path} is corrupt, or is not an ONNX file") from None
        self.card = self._read_card(path)
        inputs, outputs = self.card.signature
        self._outputs, self._defaults = list(outputs), dict.fromkeys(self.card.switches, np.array(False))
        shapes = {given.name: given.shape for given in self._session.get_inputs()}
        if (
            set(shapes) != {*inputs, *self.card.switches}
            or shapes["image"] != [self.card.view.height, self.card.view.width, 3]
            or not set(outputs) <= {given.name for given in self._session.get_outputs()}
        ):
            raise GatepilotError(f"the model {path} does not have the inputs and outputs that its metadata names")
        stated = self._session.get_modelmeta().custom_metadata_map.get(CHECKSUM_KEY)
        if stated and stated != checksum(content, stated):
            raise GatepilotError(f"the model {path} is corrupt: it does not match its metadata's {CHECKSUM_KEY}")

    def run(self, **inputs: np.ndarray) -> list[np.ndarray]:
        """The outputs of the model's kind, in order. Switches are off unless given."""
        return self._session.run(self._outputs, self._defaults | inputs)

    def decode(self, view: np.ndarray) -> np.ndarray:
        """The RGB picture that its latents stand for. The decoder runs only here."""
        return (255 * self.run(image=view, decode=np.array(True))[-1]).round().astype(np.uint8)

    def _read_card(self, path: Path) -> ModelCard:
        try:
            stored = json.loads(self._session.get_modelmeta().custom_metadata_map[METADATA_KEY])
            newer = stored["format_version"] > FORMAT_VERSION
        except (KeyError, TypeError, ValueError):
            raise GatepilotError(f"the model {path} has no gatepilot metadata; `gatepilot train` writes it") from None
        if newer:
            raise GatepilotError(f"the model {path} has format {stored['format_version']}: upgrade gatepilot to run it")
        return ModelCard.parse(stored, f"the model {path}")
