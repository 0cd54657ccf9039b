"""The `airframe` node of a Bebop 2."""

from gatepilot_bridge.airframe import Airframe
from gatepilot_bridge.bebop.airframe import Bebop
from gatepilot_bridge.bebop.relay import relay_name
from gatepilot_bridge.node import AirframeNode
from gatepilot_bridge.profile import Profile


class BebopNode(AirframeNode):
    def _connect(self, profile: Profile, address: str, passive: bool) -> Airframe:
        return Bebop(profile, address, relay_name(self.context.get_domain_id(), self.get_namespace()))
