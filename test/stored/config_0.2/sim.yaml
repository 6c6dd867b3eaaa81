wisecam:
  ros__parameters:
    format: 1
driver:
  ros__parameters:
    kind: sim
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
tracker:
  ros__parameters:
    tracker: particle
    particles: 220
    show_particles: true
    wait_for: 2.75
    give_up_after: 132.0
    home_view: home.png
    ignore_zones_deg:
    - 5.0
    - 90.0
    - -90.0
    - 0.0
    start_zones_deg:
    - -40.0
    - 0.0
    - -30.0
    - 10.0
policy:
  ros__parameters:
    controller: wisecam
    economy: 0.55
    paused: true
    model: ../actor_0.2.onnx
    gain: 6.6
    zoom_cap: 2.0
    size: 0.55
    home_after: 8.8
detector:
  ros__parameters:
    threshold: 11.0
    smallest: 0.077
    glance_every: 11.0
    model: people.onnx
    classes:
    - 0
    - 16
    model_score: 0.385
viewer:
  ros__parameters:
    page: true
    address: 127.0.0.2
    port: 9506
    clips: shown
recorder:
  ros__parameters:
    bag: bags
    frames: png
    split_mb: 220.0
    bag_cap_mb: 2000.0
    clips: clips
    clips_cap_mb: 500.0
    graph: '{"policy": {"economy": 0.55}}'
learner:
  ros__parameters:
    learn: true
    store: store
    store_mb: 33.0
    cpu_share: 0.275
    steps: 275000
    averaged: 6
    regular_weight: 4.4
    reid_model: reid.onnx
    reid_cosine: 0.77
    actor: ../actor_0.2.onnx
camera:
  ros__parameters:
    host: camera.example
    user: guard
    password_file: password.txt
    timeout: 2.2
    source: rtsp
    width: 704
    height: 528
    fps: 11.0
    hfov_deg: 68.2
    video_delay: 0.11
    compressed: true
    device: /dev/video2
    upside_down: true
    url: rtsp://camera.example/main
    rtsp_port: 8554
    names_outages: true
    topic: /yard/image_raw
    video: yard.mp4
    video_hfov_deg: 77.0
    awaits_recorder: true
    zooms: true
    place: room
    people: 3
    prop: ball
    weather: night
    seed: 7
