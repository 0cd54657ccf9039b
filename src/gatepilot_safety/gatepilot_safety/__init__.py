"""The smoother, the limits, the supervisor and their node."""
