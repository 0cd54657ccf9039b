"""The pilot and the safety filter, handed the bag's time. The same bag always gives the same rows."""

from collections.abc import Iterator

from gatepilot_bringup.replay.playlist import Cue, Playlist, timeline
from gatepilot_bringup.replay.table import Row
from gatepilot_core.state import HOVER
from gatepilot_inference.model import Model
from gatepilot_inference.pilot import Pilot, PilotSettings
from gatepilot_safety.filter import SafetyFilter
from gatepilot_safety.supervisor import Mode


def replay_offline(playlist: Playlist, model: Model, settings: PilotSettings) -> Iterator[Row]:
    return map(_Replay(playlist, model, settings).play, playlist)


class _Replay:
    def __init__(self, playlist: Playlist, model: Model, settings: PilotSettings) -> None:
        self._pilot = Pilot(model, settings)
        self._pilot.set_lens(playlist.footage.lens)
        self._filter = SafetyFilter(playlist.limits, expects_gates=model.card.reports_gates)
        self._now_ns: int | None = None
        self._sent = HOVER

    def play(self, cue: Cue) -> Row:
        safety, now = self._filter, cue.stamp_ns
        for moment, index in timeline(self._now_ns, cue):
            if index is None:
                self._sent = safety.tick(moment) or self._sent
            else:
                self._pilot.add_odometry(cue.odometry[index])
                safety.on_odometry(moment, cue.odometry[index])
        self._now_ns = now
        if cue.picture is None:
            return cue.bad_row(self._sent)
        decision = self._pilot.step(now, cue.picture)
        safety.on_picture_health(decision.health)
        if decision.gate is not None:
            safety.on_gate(now)
        answer = safety.on_policy(now, now, decision.command)
        if safety.mode is Mode.LANDING:  # the recorded drone flew on, so there is no landing to wait for
            safety.stop(now)
        state = None
        if safety.mode is Mode.IDLE:
            if (reply := safety.engage(now)).accepted:
                self._pilot.reset()
                answer = safety.on_policy(now, now, decision.command)  # no time has passed: this is where it starts
            else:
                state = f"{Mode.IDLE}: {reply.reason}"
        self._sent = answer or HOVER
        return Row(now, decision.command, self._sent, decision.gate, state or safety.state)
