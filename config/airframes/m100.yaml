# A DJI M100 outdoors, in velocity mode on GPS. --address is its serial port, and DJI_APP_ID holds your app id.
# The serial link carries no video. Frames are expected on camera/image_raw; to read a USB camera directly, add
#   video: {source: /dev/video0, options: {video_size: 640x480, framerate: 60}, calibration: my_lens.yaml}
kind: m100
camera:
  fov_deg: 90  # used only without a calibration
  pitch_deg: 0
m100:
  baud: 230400
