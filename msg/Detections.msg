# The objects of one frame, best first.
std_msgs/Header header   # the frame's exposure stamp
uint32[2] picture_size   # width and height, after scaling down and undistorting
bool recognised          # the user's model looked at this frame, so whatever is not listed is not of a wanted class
Detection[] detections
bool shares_turn         # the tracker is in the same process, and measured the camera's turn for both
