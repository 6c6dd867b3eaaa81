# How long the camera may wait with its next frame. Without a new one after each frame, it does not wait.
std_msgs/Header header   # the exposure stamp of the frame that was decided on
float64 seconds          # after that frame
bool until_change        # nobody is there: wait no longer once the picture changes
