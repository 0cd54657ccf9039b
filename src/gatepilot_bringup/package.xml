<?xml version="1.0"?>
<package format="3">
  <name>gatepilot_bringup</name>
  <version>0.1.0</version>
  <description>The command line, launch files, profiles and models.</description>
  <maintainer email="maintainers@gatepilot.example">gatepilot maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>gatepilot_core</exec_depend>
  <exec_depend>gatepilot_bridge</exec_depend>
  <exec_depend>gatepilot_inference</exec_depend>
  <exec_depend>gatepilot_safety</exec_depend>
  <exec_depend>gatepilot_recorder</exec_depend>
  <exec_depend>gatepilot_sim</exec_depend>
  <exec_depend>gatepilot_learning</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>launch_ros</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
