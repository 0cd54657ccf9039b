# A first indoor flight: walking pace. Set the fence to your room before you fly.
# These are also the values of whatever another file leaves out. docs/reference.md explains each.
speed: 1.5
vx: {min: -1.0, max: 1.5, acceleration: 2.0, deceleration: 3.0, jerk: 20.0, deadband: 0.0}
vy: {min: -1.0, max: 1.0, acceleration: 2.0, deceleration: 3.0, jerk: 20.0, deadband: 0.0}
vz: {min: -0.7, max: 0.7, acceleration: 2.0, deceleration: 3.0, jerk: 20.0, deadband: 0.0}
yaw_rate: {min: -1.0, max: 1.0, acceleration: 4.0, deceleration: 6.0, jerk: 40.0, deadband: 0.0}
smoothing: {time: 0.05, jitter: 0.2, keep_direction: true}
fence:
  floor: 0.5
  ceiling: 3.5
  radius: 22.0
  # Walls in the odometry's frame, for a room: min_x, max_x, min_y and max_y.
response: {delay: 0.2, lag: 0.6, climb_lag: 0.5, braking: 1.5}
faults:
  frame_timeout: 0.16
  odometry_timeout: 1.0
  max_delay: 0.5
  odometry_jump: 0.5
  gate_timeout: 10.0
  battery_low: 0.2
  battery_empty: 0.1
  resume_within: 1.0
  land_after: 10.0
  landing_speed: 0.5
sticks: {speed: 1.0, yaw_rate: 1.0, dead_man_button: -1}
