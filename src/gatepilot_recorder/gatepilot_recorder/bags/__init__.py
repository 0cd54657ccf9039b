"""Rosbags of every kind, read and written with no ROS installed."""
