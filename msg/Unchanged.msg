# In place of an image, while `pace` waits for a change: the camera is there, and shows what the last image did.
std_msgs/Header header   # the exposure stamp of the frame that is not sent
