<?xml version="1.0"?>
<package format="3">
  <name>gatepilot_sim</name>
  <version>0.1.0</version>
  <description>Courses, a drone, a renderer, an expert and the simulator node.</description>
  <maintainer email="maintainers@gatepilot.example">gatepilot maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>gatepilot_core</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
