"""The robot file, sensor and motor codecs, reward and limits. Nothing here imports ROS."""
