<?xml version="1.0"?>
<package format="3">
  <name>gatepilot_bridge</name>
  <version>0.1.0</version>
  <description>Cameras and airframes: the Bebop 2, the M100 and any drone that has ROS topics.</description>
  <maintainer email="maintainers@gatepilot.example">gatepilot maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>gatepilot_core</exec_depend>
  <exec_depend>python3-av</exec_depend>
  <exec_depend>python3-cryptography</exec_depend>
  <exec_depend>std_srvs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
