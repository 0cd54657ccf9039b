# An M100 with good GPS, through DJI's ROS 1 node and a stock ros1_bridge, which carries none of the node's services.
# So take off and obtain control with those yourself. `land` flies the descent.
kind: topics
topics:
  command:
    topic: dji_sdk/flight_control_setpoint_generic
    type: Joy  # forward, left, up and anticlockwise as they are: the node turns them into DJI's axes
    constants: {axes.4: 75}  # body velocity, climb rate, yaw rate, and hold the place at zero
  state:
    topic: dji_sdk/flight_status
    type: std_msgs/UInt8
    rules:
      - {when: {data: 1}, state: landed}
      - {when: {data: 2}, state: taking_off}
      - {when: {data: 4}, state: landing}
      - {when: {data: 5}, state: landing}
      - {topic: dji_sdk/rc, type: sensor_msgs/Joy, when: {axes.4: 8000}, state: flying}  # the mode switch is at F
  battery: {topic: dji_sdk/battery_state, type: sensor_msgs/BatteryState, fields: [percentage], scales: [0.01]}
  telemetry:
    attitude:
      topic: dji_sdk/attitude
      type: geometry_msgs/QuaternionStamped
      fields: [quaternion.x, quaternion.y, quaternion.z, quaternion.w]
    velocity: {topic: dji_sdk/velocity, type: geometry_msgs/Vector3Stamped, fields: [vector.x, vector.y, vector.z]}
    velocity_frame: world
    height: {topic: dji_sdk/height_above_takeoff, type: std_msgs/Float32, fields: [data]}
