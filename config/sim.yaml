# The simulator: a yard, seen from a servo head on the wall of the house. docs/parameters.md lists every parameter.
wisecam:
  ros__parameters:
    format: 1

camera:
  ros__parameters:
    source: sim
    hfov_deg: 50.0
    people: 2
    seed: 3

driver:
  ros__parameters:
    home_tilt_deg: -14.0
