rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 2333333333
  files:
  - duration:
      nanoseconds: 2333333333
    message_count: 69
    path: approach.mcap
    starting_time:
      nanoseconds_since_epoch: 1700000000000000000
  message_count: 69
  relative_file_paths:
  - approach.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1700000000000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 36
    topic_metadata:
      name: /odom
      offered_qos_profiles: ''
      serialization_format: cdr
      type: nav_msgs/msg/Odometry
      type_description_hash: 
        RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
  - message_count: 1
    topic_metadata:
      name: /camera/camera_info
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 0, sec: 0}\n  depth: 1\n  durability: 1\n  history: 1\n  lifespan:
        {nsec: 0, sec: 0}\n  liveliness: 1\n  liveliness_lease_duration: {nsec: 0,
        sec: 0}\n  reliability: 1"
      serialization_format: cdr
      type: sensor_msgs/msg/CameraInfo
      type_description_hash: 
        RIHS01_b3dfd68ff46c9d56c80fd3bd4ed22c7a4ddce8c8348f2f59c299e73118e7e275
  - message_count: 32
    topic_metadata:
      name: /camera/image_raw/compressed
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/CompressedImage
      type_description_hash: 
        RIHS01_15640771531571185e2efc8a100baf923961a4d15d5569652e6cb6691e8e371a
  version: 8
