"""What every node shares. The rest of this package runs without ROS."""
