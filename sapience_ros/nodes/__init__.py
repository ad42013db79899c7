"""The ROS 2 nodes, the tick rule and the wire format."""
