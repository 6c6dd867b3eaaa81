image_width: 320
image_height: 240
camera_name: yard
camera_matrix:
  rows: 3
  cols: 3
  data: [224.766565, 0.0, 159.607494, 0.0, 224.775386, 119.85169, 0.0, 0.0, 1.0]
distortion_model: equidistant
distortion_coefficients:
  rows: 1
  cols: 4
  data: [0.04174, -0.003734, 0.000106, 5.0e-06]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
projection_matrix:
  rows: 3
  cols: 4
  data: [170.469485, 0.0, 159.653154, 0.0, 0.0, 170.469485, 119.935456, 0.0, 0.0, 0.0, 1.0, 0.0]
