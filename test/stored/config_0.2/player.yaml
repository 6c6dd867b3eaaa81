wisecam:
  ros__parameters:
    format: 1
player:
  ros__parameters:
    bag: bag
    image_topic: /image_raw/compressed
    hfov_deg: 68.2
    rate: 1.1
