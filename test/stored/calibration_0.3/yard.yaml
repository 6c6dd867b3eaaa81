# Written by `wisecam calibrate`.
wisecam:
  ros__parameters:
    format: 1
driver:
  ros__parameters:
    kind: stepper
    pan_min_deg: -150.0
    pan_max_deg: 150.0
    tilt_min_deg: -60.0
    tilt_max_deg: 30.0
    home_tilt_deg: -14.02
    speed_deg: 60.035
    acceleration_deg: 208.594
    command_delay: 0.0
    move_power: 1.2
    start_energy: 0.2
    emulate: true
    tilt_speed_deg: 36.044
    reports_position: true
    endless: false
    tilt_zero_deg: -0.018
    pan_position_deg: -164.997
    tilt_position_deg: 75.007
    home_pan_deg: 0.0
    moves: absolute
    zooms:
    - 1.0
camera:
  ros__parameters:
    source: sim
    width: 320
    height: 240
    video_delay: 0.73
    upside_down: false
    overlay: true
    hfov_deg: 80.01
    vfov_deg: 60.49
    centre:
    - 0.5003
    - 0.5015
    distortion_model: equidistant
    distortion:
    - 0.04174
    - -0.003734
    - 0.000106
    - 5.0e-06
