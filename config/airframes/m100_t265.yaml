# A DJI M100 without GPS, in tilt mode on a RealSense T265 that looks 45 degrees down. Otherwise as m100.yaml.
kind: m100
camera:
  fov_deg: 90
  pitch_deg: 0
odometry:
  topic: camera/pose/sample  # realsense-ros 4.51; version 3 calls it camera/odom/sample
  pitch_deg: 45
  offset_m: [0, 0, 0]  # measure it: forward, left and up from the drone's centre
  max_variance: 5  # the T265 reports 10 once tracking has failed
tilt:
  max_deg: 15
  lag_s: 0.2
  drag: 0.2
m100:
  baud: 230400
