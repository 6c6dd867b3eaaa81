"""The stages without ROS, in the order in which the nodes run them; and replay."""
