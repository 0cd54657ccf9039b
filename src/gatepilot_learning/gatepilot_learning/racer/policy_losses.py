"""What the policy is asked. The drone's model is differentiable, so the gradient runs back through whole flights."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import relu, smooth_l1_loss

from gatepilot_core.geometry import GRAVITY
from gatepilot_inference.tracking.situation import MEMORY_SIZE, Waypoint
from gatepilot_learning.racer.fleet import Fleet
from gatepilot_learning.racer.network import COMMAND_SCALE, HIDDEN, RacingPolicy
from gatepilot_learning.training import team
from gatepilot_sim.drone import Motion, turn

DRONES, STEPS = 256, 90
RUN_UP_STEPS = 110  # half of the batches first fly up to this many, or no drone would be seen late in a fast lap
TOP_SPEED = 6.5  # flying faster earns nothing
SAFE_OFFSET, SAFE_SLANT = 0.13, 0.55  # from the gate's centre in metres, and from its axis in radians
LOOK_ASIDE = 0.4  # how far it may face away from this gate towards the next
HALF_VIEW_DOWN = 0.4
LOWEST = 0.7


class PolicyInTraining(nn.Module):
    """Asking the memory for the drone's traits teaches it far sooner than the flying alone would."""

    def __init__(self, policy: RacingPolicy) -> None:
        super().__init__()
        self.policy, self.traits = policy, nn.Linear(HIDDEN, 4)


def _stacked(records: list[tuple[Tensor, ...]]) -> list[Tensor]:
    return [torch.stack(parts) for parts in zip(*records, strict=True)]


def _offset(motion: Motion, gate: Waypoint) -> Tensor:
    """Through, left and up, from the gate's centre."""
    flat = (motion.place - gate.place) * gate.through.conj()
    return torch.stack([flat.real, flat.imag, motion.height - gate.height], dim=-1)


def policy_losses(student: PolicyInTraining, courses: Tensor, rng: np.random.Generator) -> dict[str, Tensor]:
    fleet, memory = Fleet(courses, team.share(DRONES)), torch.zeros(team.share(DRONES), MEMORY_SIZE)
    with torch.no_grad():
        for _ in range(int(rng.integers(-RUN_UP_STEPS, RUN_UP_STEPS))):
            command, memory = student.policy(fleet.observe(), memory)
            fleet.fly(command)
    motions, gates, others = [fleet.motion], [], []
    for _ in range(STEPS):
        command, memory = student.policy(fleet.observe(), memory)
        gates.append(fleet.gate)
        others.append((command, memory, fleet.after.place, fleet.flying))
        fleet.fly(command)
        motions.append(fleet.motion)
    track, gate = _stacked(motions), Waypoint(*_stacked(gates))  # type: ignore[arg-type]
    before, now = Motion(*(part[:-1] for part in track)), Motion(*(part[1:] for part in track))
    commands, memories, onward, flying = _stacked(others)  # type: ignore[arg-type]
    start, end, dt = _offset(before, gate), _offset(now, gate), fleet.dt
    seconds = (flying * dt).sum()

    def average(values: Tensor) -> Tensor:
        return (values * flying * dt).sum() / seconds

    beyond = torch.tensor([1.0, 0, 0])
    progress = ((start - beyond).norm(dim=2) - (end - beyond).norm(dim=2)) / dt
    # The end of the flight is paid less, or it would rush at a gate that it is never made to pass.
    pay = ((STEPS - torch.arange(STEPS))[:, None] * dt / 1.0).clamp(max=1)
    crossing = (start[..., 0] < 0) & (end[..., 0] >= 0) & (flying > 0)
    step = (end - start)[crossing]
    miss = (start[crossing] - step * (start[crossing][:, :1] / step[:, :1].clamp(min=0.02)))[:, 1:].norm(dim=1)
    slant = torch.atan2(step[:, 1:].norm(dim=1), step[:, 0])
    excess = relu(miss - SAFE_OFFSET)
    penalty = 2 * miss + 10 * smooth_l1_loss(excess, torch.zeros_like(excess), reduction="none", beta=0.1)
    rarity = (3.5 / fleet.speed_limit).clamp(min=1).expand_as(crossing)[crossing]  # a slow drone meets fewer gates

    sight = (gate.place + 0.8 * gate.through - now.place).detach()
    distance = sight.abs()
    aside = ((onward - now.place.detach()) / sight).angle()
    most_aside = LOOK_ASIDE * (1 + relu(2.5 - distance))
    facing = (turn(now.yaw) / sight).angle() - aside.clamp(-most_aside, most_aside)
    pitch = torch.atan((now.push * turn(-now.yaw.detach())).real / GRAVITY)
    rise = torch.atan2(gate.height - now.height.detach(), distance) + pitch
    jolt = (commands.diff(dim=0, prepend=commands[:1]) / COMMAND_SCALE / dt[:, None]).square().sum(dim=2)
    return {
        "slow": average((TOP_SPEED - progress.clamp(max=TOP_SPEED)) * pay) * 0.42,
        "miss": (penalty * rarity).sum() / seconds,
        "slant": 3 * (relu(slant - SAFE_SLANT).square() * rarity).sum() / seconds,
        "facing": average(smooth_l1_loss(facing, torch.zeros_like(facing), reduction="none", beta=0.5)),
        "sight": 1.5 * average(relu(rise.abs() - HALF_VIEW_DOWN).square() * (distance > 2)),
        "low": 10 * average(relu(LOWEST - now.height).square()),
        "jolt": 0.012 * average(jolt),
        "traits": 0.3 * (student.traits(memories[STEPS // 5 :, :, :HIDDEN]) - fleet.traits()).square().mean(),
    }
