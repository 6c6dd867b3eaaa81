# The policy's path memory, whenever it changes, so that a replay can start from what the camera knew.
# 48 points for each path, the oldest first. A point is its time in hundredths of a second since the path began, and
# its pan, tilt, half-height, pan rate and tilt rate in milliradians.
int16[] points
