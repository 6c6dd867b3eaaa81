"""Reads and writes rosbag2 bags, and keeps a clip of each visit."""
