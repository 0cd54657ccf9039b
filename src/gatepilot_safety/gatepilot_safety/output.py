"""The stream of commands: it starts from the measured velocity, and ends only at rest."""

from gatepilot_core.state import HOVER, Command
from gatepilot_safety.fence import Fence
from gatepilot_safety.limits import Limits
from gatepilot_safety.odometry import Fix
from gatepilot_safety.smoother import Smoother


class Output:
    def __init__(self, limits: Limits) -> None:
        self.smoother, self.fence = Smoother(limits), Fence(limits)
        self.sending = False
        self.stepped = 0.0  # when the command last changed

    def set_limits(self, limits: Limits) -> None:
        self.smoother.set_limits(limits)
        self.fence.limits = limits

    def begin(self, now: float, measured: Command) -> None:
        self.sending, self.stepped = True, now
        self.smoother.start(measured)
        self.fence.record(now, self.smoother.output)

    def follow_policy(self, now: float, command: Command, fix: Fix) -> str:
        """Returns the boundary that held the command back, if any."""
        smoother = self.smoother
        target, boundary = self.fence.restrain(smoother.calm(smoother.fit(command), now - self.stepped), fix)
        self._step(now, smoother.fit(target) if boundary else target)
        return boundary

    def follow(self, now: float, command: Command) -> None:
        """With no lag and no fence, for braking, landing and the pilot."""
        self._step(now, self.smoother.fit(command))
        self.smoother.forget_aim()

    def wind_down(self, now: float) -> None:
        self.follow(now, HOVER)
        self.sending = not self.smoother.is_still()

    def _step(self, now: float, target: Command) -> None:
        if now > self.stepped:
            self.smoother.step(target, now - self.stepped)
            self.fence.record(now, self.smoother.output)
            self.stepped = now
