wisecam:
  ros__parameters:
    format: 1
driver:
  ros__parameters:
    kind: stepper
    pan_min_deg: -88.0
    pan_max_deg: 88.0
    tilt_min_deg: -49.5
    tilt_max_deg: 33.0
    home_pan_deg: 5.0
    home_tilt_deg: -10.0
    speed_deg: 132.0
    acceleration_deg: 1320.0
    command_delay: 0.022
    move_power: 1.1
    start_energy: 0.11
    watchdog: 1.65
    stale_after: 4.4
    speeds_last: 0.55
    zooms:
    - 1.0
    zoom_reach: 0.9
    zoom_rate: 1.32
    host: camera.example
    user: guard
    password_file: password.txt
    timeout: 2.2
    emulate: true
    quirks: []
    moves: relative
    pan_step_deg: -181.5
    tilt_step_deg: 82.5
    reports_position: true
    pan_position_deg: -181.5
    tilt_position_deg: 82.5
    tilt_zero_deg: 3.0
