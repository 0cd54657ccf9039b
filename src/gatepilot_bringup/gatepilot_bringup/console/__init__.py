"""The operator's terminal screen."""
