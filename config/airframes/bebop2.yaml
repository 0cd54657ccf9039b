# A Parrot Bebop 2 over Wi-Fi, with no driver. --address is the drone's IP address.
kind: bebop2
camera:
  fov_deg: 77
  pitch_deg: 0  # the drone points its virtual camera this way, and switches its stabilisation off
video:
  calibration: lenses/bebop2.yaml
  delay_s: 0.15  # an estimate, used only until the frames' own metadata gives the true delay
tilt:
  max_deg: 20
  lag_s: 0.23
  drag: 0.3
bebop:
  max_climb_rate: 2.0
  max_yaw_rate_deg: 150
