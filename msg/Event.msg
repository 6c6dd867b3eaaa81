string ACQUIRED=acquired   # a visit has begun
string LOST=lost           # it has ended, or a pause or an outage has cut it off
string HOME=home           # the head was sent home

std_msgs/Header header
string kind
uint32 target
uint64 visit               # its id, as in critical_points
