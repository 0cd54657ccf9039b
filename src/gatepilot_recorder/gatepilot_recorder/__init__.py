"""Bags in and out, datasets made from them, and the recording node."""
