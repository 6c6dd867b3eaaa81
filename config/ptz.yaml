# A VISCA head, kept centred and zoomed on the person. `wisecam calibrate ptz` measures yours and writes a file to use
# with this; until then the zoom is not used. For Pelco-D, set driver.kind to pelco.
wisecam:
  ros__parameters:
    format: 1
camera:
  ros__parameters:
    source: v4l2
    device: /dev/video0
    hfov_deg: 60.0
    fps: 15.0
policy:
  ros__parameters:
    controller: speed_servo
    zoom_cap: 4.0
    size: 0.55
driver:
  ros__parameters:
    pan_min_deg: -150.0
    pan_max_deg: 150.0
    tilt_min_deg: -30.0
    tilt_max_deg: 30.0
    home_tilt_deg: -14.0
    speed_deg: 80.0
    acceleration_deg: 600.0
    command_delay: 0.04
