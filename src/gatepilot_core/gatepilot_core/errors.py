"""Faults that the user can mend. The command line prints them as one line, with no traceback."""


class GatepilotError(Exception):
    """Bad input. The message names the cause."""


class BadFrame(GatepilotError):
    """One camera frame cannot be used. Count it and go on with the next."""
