"""What an M100 needs before it obeys: its firmware checked, the app activated and the flight data set up."""

import re

from gatepilot_bridge.airframe import within
from gatepilot_bridge.m100 import messages
from gatepilot_bridge.m100.link import SerialLink
from gatepilot_core.clock import SECOND

_RATES_HZ = {
    **dict.fromkeys(("time", "quaternion", "velocity", "position", "remote", "status", "device"), 50),
    "battery": 1,
}
_GO_ONLINE = "connect the DJI GO app to the remote control and to the internet, once"
_REFUSALS = {
    1: "it found the request invalid; check the app id",
    2: "it could not decrypt the request; check the app key",
    3: f"the app id is new to it; {_GO_ONLINE}",
    4: f"the DJI GO app did not answer; {_GO_ONLINE}",
    5: f"the DJI GO app is offline; {_GO_ONLINE}",
    6: "DJI's server rejected the app id; check it",
    7: "the app's level is too low; check it in your DJI developer account",
    8: "the firmware is another version; update it to 1.3.1",
}


class Activation:
    def __init__(self, link: SerialLink, app_id: int) -> None:
        self.done = False
        self.failure = ""
        self._link, self._app_id = link, app_id
        self._now = 0
        self._started_at: int | None = None

    def step(self, now: int) -> None:
        """Starts from the beginning each second, until it is done."""
        self._now = now
        waiting = self._link.is_waiting(messages.GET_VERSION, messages.ACTIVATE, messages.SET_RATES)
        if not waiting and not within(now, self._started_at, SECOND):
            self._started_at = now
            self._link.request(now, messages.GET_VERSION + b"\0", self._on_version)

    def _on_version(self, _: int, text: bytes) -> None:
        # DJI's other flight controllers give other meanings to the same task numbers.
        if not re.search(rb"M100-0?3\.0?1\.0?1\.", text):
            self.done = False
            self.failure = "this is not an M100 with protocol 3.1: update its firmware to 1.3.1"
            return
        activation = messages.ACTIVATION.pack(self._app_id, 2, messages.FIRMWARE, b"0" * 32)
        self._link.request(self._now, messages.ACTIVATE + activation, self._on_activation, tries=15)

    def _on_activation(self, code: int, _: bytes) -> None:
        if code:
            self.done = False
            self.failure = f"the M100 refused activation: {_REFUSALS.get(code, f'code {code:#06x}')}"
        else:
            self.failure = "the M100 was activated but ignores requests: check the app key"
            self._link.request(self._now, messages.encode_rates(_RATES_HZ), self._on_rates)

    def _on_rates(self, code: int, _: bytes) -> None:
        self.done = code == 0
        self.failure = "" if self.done else f"the M100 refused its data rates (code {code:#06x}): raise the baud rate"
