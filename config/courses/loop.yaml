# An example course: a small loop. The drone starts at the origin, facing along x, with y to its left.
opening: 1.2
laps: 2
start_height: 1.3
gates:
  - {x: 4.0, y: 0.0, z: 1.6, yaw_deg: 0}
  - {x: 8.5, y: -2.0, z: 1.8, yaw_deg: -55}
  - {x: 8.5, y: -7.0, z: 2.2, yaw_deg: -125}
  - {x: 4.0, y: -9.0, z: 1.8, yaw_deg: 180}
  - {x: -0.5, y: -7.0, z: 1.6, yaw_deg: 125}
  - {x: -0.5, y: -2.0, z: 1.6, yaw_deg: 55}
