# One object, in pixels of the picture whose size the enclosing Detections gives.
float64[4] box        # left, top, width, height
float64[2] velocity   # pixels a second, right and down, without the camera's own turning
float64[] contour     # x, y, x, y, ...
bool moving           # false only for one that the network recognised
float64 score         # 0 to 1: how much like one whole person
bool faint            # too doubtful or too small to be taken up; it only helps to go on with someone known
float32[] embedding   # by detector.reid_model, if there is one
