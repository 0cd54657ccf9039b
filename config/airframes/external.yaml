# A drone that is already on gatepilot's own topics: it publishes camera/image_raw and odom, and follows cmd_vel.
kind: external
camera:
  fov_deg: 90  # used only if there is no camera/camera_info
  pitch_deg: 0
