"""What a user may choose about a conversion."""

from pydantic import Field

from gatepilot_recorder.footage import FootageSettings


class ConversionSettings(FootageSettings):
    command_topic: str | None = Field(None, description="A TwistStamped of velocities in the command frame.")
    gate_topic: str | None = Field(None, description="A PoseStamped of the next gate, in the body frame.")
    drop_ground: bool = Field(False, description="Drop the frames on the ground.")
    drop_after_gate: bool = Field(False, description="Drop each flight's frames after its first gate.")
    keep: tuple[tuple[float, float], ...] = Field((), description="Seconds from the first frame; each is a flight.")
    ground_z: float = Field(0.0, description="The odometry's z at take-off, where that is not zero.")
    lossless: bool = Field(False, description="Store raw and PNG frames as PNG, not JPEG.")
