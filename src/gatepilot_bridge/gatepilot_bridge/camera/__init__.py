"""Cameras that the bridge reads itself."""
