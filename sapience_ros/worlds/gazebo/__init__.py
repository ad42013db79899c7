"""The arena and the pendulum in Gazebo."""
