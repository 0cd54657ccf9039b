# A Bebop 2 through bebop_autonomy and ros1_bridge. Set the driver's PictureSettingsVideoStabilizationModeMode to 3.
kind: topics
camera:
  fov_deg: 77
video:
  topic: bebop/image_raw
  calibration: lenses/bebop2.yaml  # the driver loads the first Bebop's by default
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
