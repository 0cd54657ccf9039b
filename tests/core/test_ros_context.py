import signal

import pytest
import rclpy
from std_msgs.msg import String

from gatepilot_core.ros.context import ros_context


@pytest.mark.parametrize(
    ("strike", "seen"),
    [(lambda _: signal.raise_signal(signal.SIGINT), KeyboardInterrupt), (lambda _: 1 / 0, RuntimeError)],
    ids=["ctrl-c", "another error"],
)
def test_what_strikes_while_rclpy_builds_a_message_is_told_apart(ros, monkeypatch, request, strike, seen):
    rclpy.shutdown()  # the fixture has chosen the domain
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    with pytest.raises(seen), ros_context():
        node = rclpy.create_node("listener")
        node.create_subscription(String, "words", print, 1)
        node.create_publisher(String, "words", 1).publish(String())
        monkeypatch.setattr(String, "__init__", strike)
        for _ in range(50):
            rclpy.spin_once(node, timeout_sec=0.1)
    node.destroy_node()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
