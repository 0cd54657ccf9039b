"""One line of the check."""

from typing import NamedTuple


class Finding(NamedTuple):
    subject: str
    passed: bool
    text: str  # on a failure: what is wrong, then the remedy

    def __str__(self) -> str:
        return f"{'ok' if self.passed else 'FAIL':4}  {self.subject:12} {self.text}"
