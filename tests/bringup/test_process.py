import signal
import subprocess
import sys

import pytest

from gatepilot_bringup.stack.settings import StackSettings
from support.stack import running

HANGING = """
import sys, time
from rclpy.node import Node
from gatepilot_bringup.stack import process, roles

class Stuck(Node):
    def destroy_node(self):
        time.sleep(600)

def role(settings, options):
    print(flush=True)
    time.sleep(600 if sys.argv[1] == "starting" else 0)
    return [Stuck("stuck")]

roles.ROLES[sys.argv[1]], process.LAST_SECONDS = role, 1
process.main()
"""


@pytest.mark.parametrize("when", ["starting", "ending"])
def test_a_process_that_hangs_still_ends_when_told_to(ros, when):
    settings = StackSettings.resolve("sim", "racer", "cautious", {}).model_dump_json()
    blocked = "--block-signal=TERM", sys.executable  # as the supervisor starts it
    with running(*blocked, "-c", HANGING, when, settings, program="env", stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(20) == -signal.SIGALRM
