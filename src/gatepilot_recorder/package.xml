<?xml version="1.0"?>
<package format="3">
  <name>gatepilot_recorder</name>
  <version>0.1.0</version>
  <description>Bags in and out, datasets made from them, and the recording node.</description>
  <maintainer email="maintainers@gatepilot.example">gatepilot maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>gatepilot_core</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
