wisecam:
  ros__parameters:
    format: 1
driver:
  ros__parameters:
    kind: servo
    pan_min_deg: -49.5
    pan_max_deg: 49.5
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
    emulate: true
    i2c_bus: 3
    i2c_address: 65
    oscillator_mhz: 26.0
    release_after: 4.0
    pan_channel: 2
    tilt_channel: 3
    pan_inverted: true
    tilt_inverted: true
    pan_trim_deg: 2.0
    tilt_trim_deg: -3.0
    pan_us_per_deg: 12.21
    tilt_us_per_deg: 12.21
    pan_pulse_min_us: 600.0
    pan_pulse_max_us: 2200.0
    tilt_pulse_min_us: 700.0
    tilt_pulse_max_us: 2200.0
