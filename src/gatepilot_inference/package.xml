<?xml version="1.0"?>
<package format="3">
  <name>gatepilot_inference</name>
  <version>0.1.0</version>
  <description>The ONNX policy and its node.</description>
  <maintainer email="maintainers@gatepilot.example">gatepilot maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>gatepilot_core</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
