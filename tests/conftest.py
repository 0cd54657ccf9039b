import itertools
import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

os.environ["OMP_NUM_THREADS"] = "1"  # torch's threads spin, and starve the tests that run beside them

_domains = itertools.count(os.getpid() * 7)
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))  # each has ten domains to itself


@pytest.fixture
def ros(monkeypatch):
    """rclpy, started on loopback in a DDS domain of this test's own, which child processes inherit."""
    from gatepilot_core.ros.context import ros_context

    monkeypatch.setenv("ROS_DOMAIN_ID", str(1 + 10 * (_WORKER % 10) + next(_domains) % 10))
    monkeypatch.delenv("GATEPILOT_NETWORK", raising=False)
    with ros_context():
        yield
