"""ROS 2's sensor messages, read with no ROS installed."""
