# An ONVIF camera. `wisecam calibrate stepper --set driver.host=ADDRESS` measures yours and writes a file to use with this.
wisecam:
  ros__parameters:
    format: 1

camera:
  ros__parameters:
    source: rtsp
    hfov_deg: 80.0
    video_delay: 0.5

driver:
  ros__parameters:
    pan_min_deg: -150.0
    pan_max_deg: 150.0
    tilt_min_deg: -60.0
    tilt_max_deg: 30.0
    home_tilt_deg: -14.0
    speed_deg: 60.0
    acceleration_deg: 200.0
    command_delay: 0.2
    move_power: 1.2
    start_energy: 0.2
