"""What a user may choose about a conversion."""

from pydantic import Field

from gatepilot_recorder.footage import FootageSettings


class ConversionSettings(FootageSettings):
    command_topic: str | None = Field(default=None, description="A TwistStamped of velocities in the command frame.")
    gate_topic: str | None = Field(default=None, description="A PoseStamped of the next gate, in the body frame.")
    drop_ground: bool = Field(default=False, description="Drop the frames on the ground.")
    drop_after_gate: bool = Field(default=False, description="Drop each flight's frames after its first gate.")
    keep: tuple[tuple[float, float], ...] = Field(
        default=(), description="Seconds from the first frame; each is a flight."
    )
    ground_z: float = Field(default=0.0, description="The odometry's z at take-off, where that is not zero.")
    lossless: bool = Field(default=False, description="Store raw and PNG frames as PNG, not JPEG.")
