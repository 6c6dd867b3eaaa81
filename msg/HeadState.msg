# What the head can do, and what it has done. Sent four times a second.
std_msgs/Header header
float64[2] pan_range     # radians
float64[2] tilt_range
float64[2] home
float64 speed            # rad/s, each axis
float64 acceleration     # rad/s^2
float64 command_delay    # s
float64 move_power       # W for each turning axis
float64 start_energy     # J for each start
bool responding          # the device answers
bool dead_reckoned       # its pose is only the sum of its moves; it corrects that by critical_points' gaze_offset
builtin_interfaces/Time halted   # when the driver last dropped its goal: at its start, by its watchdog, or after an outage

# Since the driver started, summed over both axes. The energy is modelled, not measured.
uint32 moves
float64 travel           # radians
float64 joules

float64 zoom_max         # the greatest magnification; 1 without a zoom
bool paused              # as the last command said, so that a policy which is started again can stay so
string name              # where a real head is, such as its address; empty for a simulated one
bool has_goal
float64[2] goal          # the one in force
