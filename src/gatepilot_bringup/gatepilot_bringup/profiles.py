"""The shipped airframes, limits and models, by name; or the user's own, by path."""

from pathlib import Path
from typing import TYPE_CHECKING

from gatepilot_core.errors import GatepilotError

if TYPE_CHECKING:
    from gatepilot_bridge.profile import Profile
    from gatepilot_safety.limits import Limits

SHARE = Path(__file__).parent / "share"
DEFAULT_MODEL = "racer"
DEFAULT_LIMITS = "cautious"


def _find(what: str, name: str, folder: str, suffix: str) -> Path:
    shipped = {path.stem: path for path in sorted((SHARE / folder).glob(f"*{suffix}"))}
    path = shipped.get(name) or Path(name).expanduser()
    if not path.is_file():
        raise GatepilotError(f"the {what} '{name}' is neither a file nor one of {', '.join(shipped)}")
    return path.resolve()


def model_path(name: str) -> Path:
    return _find("model", name, "models", ".onnx")


def load_limits(name: str) -> "Limits":
    from gatepilot_safety.limits import Limits

    return Limits.load(_find("set of limits", name, "config/limits", ".yaml"))


def load_airframe(name: str) -> "Profile":
    from gatepilot_bridge.profile import Profile

    return Profile.load(_find("airframe", name, "config/airframes", ".yaml"))
