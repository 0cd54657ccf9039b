"""The ONNX policy and its node."""
