# A Bebop 2 through ros2_bebop_driver. That driver has no command timeout, and cannot switch the picture's
# stabilisation off, so prefer the bebop2 profile.
kind: topics
camera:
  fov_deg: 77
video:
  topic: bebop/camera/image_raw
odometry:
  topic: bebop/odom
  twist_frame: level
tilt:
  max_deg: 20
  lag_s: 0.23
  drag: 0.3
topics:
  command:
    topic: bebop/cmd_vel
    type: Twist
    mode: tilt
    holds_position: true
    # Shares of the limits set on the drone. These are for the usual 20 degrees, 1 m/s and 100 deg/s.
    x: {field: linear.x, scale: 2.865}
    y: {field: linear.y, scale: 2.865}
    z: {field: linear.z, scale: 1.0}
    yaw: {field: angular.z, scale: 0.573}
    limit: 1
    rate_hz: 40
  takeoff: [{topic: bebop/takeoff}]
  land: [{topic: bebop/land}]
  cut_motors: [{topic: bebop/reset}]
