# The objects of one frame, best first. What the network recognised may come after later frames' messages.
std_msgs/Header header   # the frame's exposure stamp
uint32[2] picture_size   # width and height, after scaling down and undistorting
bool recognised          # the network looked at `crop`, so whatever is there and not listed is not of a wanted class
Detection[] detections
bool shares_turn         # the tracker is in the same process, and measured the camera's turn for both
string network           # on, off, missing or damaged. Unless it is on, `detections` are whatever moves.
float64 fetched          # the share of a missing network that has come, while it is being fetched
float64[5] crop          # left, top, width, height, and by how much that was enlarged; or zeros
Detection[] movers       # whatever moves, while the network is on
bool differenced         # the frame was searched for motion
float64 reid_cosine      # the least between two embeddings of one person
