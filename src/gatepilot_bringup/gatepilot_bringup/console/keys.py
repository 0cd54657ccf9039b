"""What each key does. Stop never waits, and whatever starts motion asks first."""

from collections.abc import Callable

from gatepilot_core.state import Command

STOP = " "
NUDGE = "nudge"
# For each key: its order, the question, and the one key that says yes.
ASKING = {
    "t": ("takeoff", "Take off?", "y"),
    "e": ("engage", "Let the policy fly?", "y"),
    "l": ("land", "Land here?", "y"),
    "n": (NUDGE, "Steer by keys?", "y"),
    "X": ("cut_motors", "CUT THE MOTORS? The drone will fall.", "Y"),
}
NUDGES = {
    "KEY_UP": Command(vx=0.5),
    "KEY_DOWN": Command(vx=-0.5),
    "KEY_LEFT": Command(vy=0.5),
    "KEY_RIGHT": Command(vy=-0.5),
    "w": Command(vz=0.4),
    "s": Command(vz=-0.4),
    "a": Command(yaw_rate=0.6),
    "d": Command(yaw_rate=-0.6),
}
NUDGE_S = 0.35  # a held key repeats sooner
QUESTION_S = 10.0


class Keys:
    def __init__(self, order: Callable[[str], None]) -> None:
        self._order = order
        self.nudging = False
        self._asked, self._asked_at = "", 0.0
        self._nudge, self._nudged_at = Command(), -NUDGE_S

    def question(self, now: float) -> str:
        if not self._asked or now - self._asked_at > QUESTION_S:
            return ""
        _, words, yes = ASKING[self._asked]
        return f"{words}  Press {yes} for yes, or any other key for no."

    def nudge(self, now: float) -> Command | None:
        return self._nudge if self.nudging and now - self._nudged_at < NUDGE_S else None

    def press(self, key: str, now: float) -> None:
        asked, self._asked = self.question(now) and self._asked, ""
        if key == STOP:
            self._give("stop")
        elif asked:
            order, _, yes = ASKING[asked]
            if key == yes:
                self._give(order)
        elif key in ASKING:
            self._asked, self._asked_at = key, now
        elif self.nudging and key in NUDGES:
            self._nudge, self._nudged_at = NUDGES[key], now

    def _give(self, order: str) -> None:
        self.nudging = order == NUDGE
        if not self.nudging:
            self._order(order)
