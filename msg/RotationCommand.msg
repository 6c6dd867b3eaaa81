# One decision. Holds are sent too, so that silence means failure.
uint8 HOLD=0     # the goal in force stays
uint8 ANGLES=1   # turn to `angles`

std_msgs/Header header   # the exposure stamp of the frame that was decided on
uint8 mode
float64[2] angles        # pan and tilt, radians
string state             # the policy's: waiting, tracking or searching
