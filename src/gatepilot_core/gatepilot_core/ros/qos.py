"""The three kinds of topic."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# To subscribe to sensors and commands: matches any publisher, and old messages never queue.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
# To publish them: reliable, so that any subscriber matches.
STREAM = QoSProfile(depth=1)
# For states, at both ends: a late subscriber gets the current one.
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
