# Two hobby servos on a PCA9685, and a V4L2 camera. docs/parameters.md lists every parameter.
wisecam:
  ros__parameters:
    format: 1

camera:
  ros__parameters:
    source: v4l2
    device: /dev/video0
    hfov_deg: 62.0

driver:
  ros__parameters:
    pan_channel: 0
    tilt_channel: 1
    home_tilt_deg: -10.0
