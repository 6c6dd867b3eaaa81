"""Experiments and their report. They step the nodes' own classes in lock-step, with no ROS."""
