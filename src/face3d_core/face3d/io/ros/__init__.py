"""ROS messages and topics as frames, with no ROS installed."""
