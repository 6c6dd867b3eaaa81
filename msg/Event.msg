string ACQUIRED=acquired   # a person is being followed
string LOST=lost           # they are followed no longer: unseen for a second, or ended by a control or an outage
string HOME=home           # the head was sent home

std_msgs/Header header
string kind
uint32 target
