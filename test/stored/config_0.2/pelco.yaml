wisecam:
  ros__parameters:
    format: 1
driver:
  ros__parameters:
    kind: pelco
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
    - 3.0
    - 10.0
    zoom_reach: 0.9
    zoom_rate: 1.32
    emulate: true
    quirks:
    - no_position
    link: tcp
    device: /dev/ttyUSB1
    baud: 4800
    host: camera.example
    port: 5678
    address: 2
    pause: 0.0385
    reports_position: false
    absolute_moves: false
    pan_counts_per_deg: -110.0
    tilt_counts_per_deg: -110.0
    tilt_zero_deg: 3.0
    pan_inverted: true
    tilt_inverted: true
    pan_speeds_deg:
    - 2.0
    - 15.0
    - 30.0
    - 45.0
    - 60.0
    - 75.0
    - 90.0
    tilt_speeds_deg:
    - 1.0
    - 10.0
    - 20.0
    - 30.0
    - 40.0
    - 50.0
    - 60.0
    zoom_counts: 16000
