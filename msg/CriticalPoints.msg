# Where the target is in one frame. Sent for every frame of image_raw, with or without a target.
# Angles are panoramic, in radians: pan positive to the left, then tilt positive upward.
std_msgs/Header header   # the frame's exposure stamp
float64 age              # seconds from the exposure until this message
float64[2] gaze          # at exposure, corrected from the picture
float64[2] gaze_offset   # that gaze minus what joint_states said
float64[2] view          # horizontal and vertical field of view
uint32 home_misses       # counts the times that a head without position reports did not find home where it should be
uint32 target            # counts up with each new target; 0 while there is none
bool wants_detections    # there is no target, or it was missed three times in a row
uint32[2] picture_size   # width and height, after scaling down and undistorting

# What the tracker consumed besides the frame, so that a replay can repeat it.
float64[2] reported_gaze
builtin_interfaces/Time[] offered      # the stamps of the detections that came since the frame before
builtin_interfaces/Time selected_at    # a select_target call: the stamp of its frame, or else zero
float64[4] selected_box
bool dead_reckoned

bool seen                # false leaves all below at zero
float64[2] centroid
float64[2] boundary      # the virtual boundary point: on each axis, the contour's extreme farthest from the centre
float64[4] box           # left, top, width, height, in pixels
float64 confidence       # 0 to 1
float64[2] size          # the target's own width and height in pixels, before it is rolled by `angle`
float64 angle            # clockwise in the picture
bool round               # it is followed as a circle
float32[] particles      # x, y, width, height, angle of each; only with tracker.show_particles

float64 zoom             # the magnification at exposure, which `view` already includes
bool dismissed           # consumed too: the head was called home, so whoever was followed is let go
uint64 visit             # 0 while nobody is visiting; it ends 4 s after they were last seen, or with another target
float64[5] wanted_crop   # where the network should look, as in Detections
string network           # the latest that Detections told
float64 fetched
float64 patience         # seconds for which the tracker could do without another frame
bool awaits_change       # nobody is there, so it needs none until the picture changes
