# A made-up drone: a joystick message in cm/s and deg/s, axes forward-right-down, odometry in millimetres.
kind: topics
camera: {fov_deg: 80}
video: {topic: wasp/eye/compressed}
odometry: {topic: wasp/where, axes: frd, twist_frame: world, scale: 0.001}
topics:
  command:
    topic: wasp/sticks
    type: Joy
    x: {field: axes.3, scale: 100}
    y: {field: axes.2, scale: -100}
    z: {field: axes.0, scale: -100}
    yaw: {field: axes.1, scale: -57.296}
    constants: {axes.4: 7}
  takeoff:
    - {service: wasp/arm, type: std_srvs/SetBool, values: {data: true}}
    - {topic: wasp/order, type: std_msgs/String, values: {data: up}}
  land:
    - {topic: wasp/order, type: std_msgs/String, values: {data: down}}
  battery: {topic: wasp/juice, type: std_msgs/UInt8, fields: [data], scales: [0.01]}
