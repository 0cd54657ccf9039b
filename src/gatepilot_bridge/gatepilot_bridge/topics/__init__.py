"""Any drone whose driver has ROS topics, described by its profile alone."""
