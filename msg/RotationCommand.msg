# One decision. Holds are sent too, so that silence means failure.
uint8 HOLD=0     # the goal in force stays
uint8 ANGLES=1   # turn to `angles`
uint8 STOP=2     # brake, and drop the goal

std_msgs/Header header   # the exposure stamp of the frame that was decided on
uint8 mode
float64[2] angles        # pan and tilt, radians
string state             # the policy's: waiting, tracking, searching or paused

# The controls that the decision consumed, so that a replay can repeat it.
float64 economy
bool paused
bool go_home
float64[2] nudge
bool goal_dropped
