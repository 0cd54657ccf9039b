"""Frames and geometry, image decoding, the camera view, typed parameters and the dataset format."""
