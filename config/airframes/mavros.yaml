# PX4 or ArduPilot through MAVROS with its default settings. Take off by hand, then switch to OFFBOARD or GUIDED.
kind: topics
odometry:
  topic: mavros/local_position/odom
topics:
  command:
    topic: mavros/setpoint_velocity/cmd_vel
    type: TwistStamped
    frame: world  # how MAVROS reads it while mav_frame is LOCAL_NED, its default; with BODY_NED, write level
    while_landed: true  # PX4 enters offboard mode only if setpoints are already coming
  land:
    - service: mavros/cmd/land
      type: mavros_msgs/CommandTOL
  cut_motors:
    - service: mavros/cmd/command
      type: mavros_msgs/CommandLong
      values: {command: 400, param1: 0, param2: 21196}  # disarm, even in flight
  state:
    topic: mavros/state
    type: mavros_msgs/State
    rules:
      - {when: {connected: false}, state: disconnected}
      - {when: {armed: false}, state: landed}
      - {when: {mode: OFFBOARD}, state: flying}
      - {when: {mode: GUIDED}, state: flying}
      - {when: {mode: AUTO.LAND}, state: landing}
      - {when: {mode: LAND}, state: landing}
  battery: {topic: mavros/battery, type: sensor_msgs/BatteryState, fields: [percentage]}
