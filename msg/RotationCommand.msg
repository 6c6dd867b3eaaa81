# One decision. Holds are sent too, so that silence means failure.
uint8 HOLD=0     # the goal in force stays
uint8 ANGLES=1   # turn to `angles`
uint8 STOP=2     # brake, and drop the goal
uint8 SPEEDS=3   # turn at `speeds`

std_msgs/Header header   # the exposure stamp of the frame that was decided on
uint8 mode
float64[2] angles        # pan and tilt, radians
string state             # the policy's: waiting, tracking, searching or paused; or disarmed, with a last stop

# The controls that the decision consumed, so that a replay can repeat it.
float64 economy
bool paused
bool go_home
float64[2] nudge         # with go_home, it counts from home
bool goal_dropped
string actor             # the digest of the learner's actor that decided; empty for the configured one

float64[2] speeds        # pan and tilt, radians a second; they expire unless they are sent again
float64 zoom             # magnification to go to, from 1; 0 leaves the lens alone
float64 zoom_speed       # of the magnification's logarithm, a second; it expires likewise
string paths             # the digest of the path memory before the decision; empty without one
