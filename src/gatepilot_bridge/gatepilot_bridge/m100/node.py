"""The `airframe` node of an M100."""

from gatepilot_bridge.airframe import Airframe
from gatepilot_bridge.m100.airframe import M100
from gatepilot_bridge.m100.credentials import read_credentials
from gatepilot_bridge.node import AirframeNode
from gatepilot_bridge.profile import Profile


class M100Node(AirframeNode):
    def _connect(self, profile: Profile, address: str, passive: bool) -> Airframe:
        return M100(profile, address, read_credentials(profile.m100))
