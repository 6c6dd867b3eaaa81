string ACQUIRED=acquired   # a person is being followed
string LOST=lost           # they have gone unseen for a second
string HOME=home           # the head was sent home

std_msgs/Header header
string kind
uint32 target
