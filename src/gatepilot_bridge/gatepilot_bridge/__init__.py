"""Cameras and airframes: the Bebop 2, the M100 and any drone that has ROS topics."""
