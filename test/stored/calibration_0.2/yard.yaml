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
    home_tilt_deg: -14.04
    speed_deg: 60.568
    acceleration_deg: 207.927
    command_delay: 0.0
    move_power: 1.2
    start_energy: 0.2
    emulate: true
    quirks:
    - no_position
    moves: relative
    reports_position: false
    pan_step_deg: -164.595
    tilt_step_deg: 74.901
    home_pan_deg: 0.0
    zooms:
    - 1.0
tracker:
  ros__parameters:
    home_view: yard.home.png
camera:
  ros__parameters:
    source: sim
    width: 320
    height: 240
    hfov_deg: 79.8
    video_delay: 0.71
    upside_down: false
