# A Ryze Tello through tello_ros. The driver has a cmd_vel of its own, so start it in a namespace:
#   ros2 run tello_driver tello_driver_main --ros-args -r __ns:=/tello
kind: topics
camera:
  fov_deg: 55
video:
  topic: tello/image_raw
topics:
  command:
    topic: tello/cmd_vel
    type: Twist
    # Stick positions. Ryze gives no speeds for them, so these take full stick to be 1.7 m/s and 100 deg/s.
    x: {field: linear.x, scale: 0.6}
    y: {field: linear.y, scale: 0.6}
    z: {field: linear.z, scale: 0.6}
    yaw: {field: angular.z, scale: 0.573}
    limit: 1
    rate_hz: 25
  takeoff: [{service: tello/tello_action, type: tello_msgs/TelloAction, values: {cmd: takeoff}}]
  land: [{service: tello/tello_action, type: tello_msgs/TelloAction, values: {cmd: land}}]
  cut_motors: [{service: tello/tello_action, type: tello_msgs/TelloAction, values: {cmd: emergency}}]
  battery: {topic: tello/flight_data, type: tello_msgs/FlightData, fields: [bat], scales: [0.01]}
  telemetry:
    attitude:  # degrees, forward-right-down
      topic: tello/flight_data
      type: tello_msgs/FlightData
      fields: [roll, pitch, yaw]
      scales: [0.0174533, -0.0174533, -0.0174533]
    velocity:  # decimetres a second, along the axes that it had when it was switched on
      topic: tello/flight_data
      type: tello_msgs/FlightData
      fields: [vgx, vgy, vgz]
      scales: [0.1, -0.1, -0.1]
    velocity_frame: world
    height: {topic: tello/flight_data, type: tello_msgs/FlightData, fields: [h], scales: [0.01]}
