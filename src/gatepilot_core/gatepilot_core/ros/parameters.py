"""A set of typed parameters, as a node's ROS parameters."""

from collections.abc import Callable

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from gatepilot_core.errors import GatepilotError
from gatepilot_core.parameters import Parameters


def declare[Settings: Parameters](
    node: Node, defaults: Settings, on_change: Callable[[Settings], None] | None = None
) -> Settings:
    """Returns the defaults with the node's overrides applied. Without `on_change` they are then read-only."""
    rclpy_names = set(node.get_parameters_by_prefix(""))
    # rclpy drops an override that nothing declares, so a misspelt one is only to be found here.
    overrides = {name: given.value for name, given in node._parameter_overrides.items() if name not in rclpy_names}
    current = defaults.changed(overrides, f"node {node.get_name()}")
    for name, value in current.flat().items():
        descriptor = ParameterDescriptor(read_only=on_change is None, dynamic_typing=True)
        node.declare_parameter(name, value, descriptor, ignore_override=True)

    def change(parameters: list[Parameter]) -> SetParametersResult:
        nonlocal current
        changes = {given.name: given.value for given in parameters if given.name not in rclpy_names}
        try:
            if changes and on_change is not None:
                changed = current.changed(changes, f"node {node.get_name()}")
                on_change(changed)
                current = changed
        except GatepilotError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(change)
    return current
