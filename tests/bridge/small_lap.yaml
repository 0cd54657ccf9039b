# A short closed lap: six gates on a circle of 5 m, turning left.
gates:
  - {x: 3.5, y: 0.0, z: 1.6, yaw_deg: 0}
  - {x: 7.83, y: 2.5, z: 1.6, yaw_deg: 60}
  - {x: 7.83, y: 7.5, z: 1.6, yaw_deg: 120}
  - {x: 3.5, y: 10.0, z: 1.6, yaw_deg: 180}
  - {x: -0.83, y: 7.5, z: 1.6, yaw_deg: 240}
  - {x: -0.83, y: 2.5, z: 1.6, yaw_deg: 300}
