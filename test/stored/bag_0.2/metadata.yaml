rosbag2_bagfile_information:
  version: 5
  storage_identifier: mcap
  duration:
    nanoseconds: 8946816116
  starting_time:
    nanoseconds_since_epoch: 1798790590402923068
  message_count: 364
  topics_with_message_count:
  - topic_metadata:
      name: /camera_info
      type: sensor_msgs/msg/CameraInfo
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 39
  - topic_metadata:
      name: /joint_states
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 152
  - topic_metadata:
      name: /head_state
      type: wisecam/msg/HeadState
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 31
  - topic_metadata:
      name: /detections
      type: wisecam/msg/Detections
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 21
  - topic_metadata:
      name: /critical_points
      type: wisecam/msg/CriticalPoints
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 39
  - topic_metadata:
      name: /rotation_command
      type: wisecam/msg/RotationCommand
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 39
  - topic_metadata:
      name: /events
      type: wisecam/msg/Event
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 2
  - topic_metadata:
      name: /actor
      type: wisecam/msg/Actor
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 0
  - topic_metadata:
      name: /image_raw/compressed
      type: sensor_msgs/msg/CompressedImage
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 40
  - topic_metadata:
      name: /wisecam_settings
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 1
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - wisecam_0.mcap
  files:
  - path: wisecam_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1798790590402923068
    duration:
      nanoseconds: 8946816116
    message_count: 364
