# Full speed, on an agile airframe in a large open space. What is left out is as in cautious.yaml.
speed: 11.0
vx: {min: -4.0, max: 10.0, acceleration: 40.0, deceleration: 40.0, jerk: 1500.0}
vy: {min: -7.0, max: 7.0, acceleration: 40.0, deceleration: 40.0, jerk: 1500.0}
vz: {min: -4.5, max: 4.5, acceleration: 30.0, deceleration: 30.0, jerk: 1500.0}
yaw_rate: {min: -3.0, max: 3.0, acceleration: 25.0, deceleration: 25.0, jerk: 1000.0}
smoothing: {time: 0.02, jitter: 0.15, keep_direction: false}
fence: {floor: 0.25, ceiling: 10.0, radius: 130.0}
response: {delay: 0.1, lag: 0.5, climb_lag: 0.35, braking: 4.0}
faults: {gate_timeout: 8.0}
sticks: {speed: 3.0, yaw_rate: 1.5}
