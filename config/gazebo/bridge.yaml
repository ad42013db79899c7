# For a Gazebo of your own: a differential drive with a lidar, on the topics that the robot files use.
#   ros2 run ros_gz_bridge parameter_bridge --ros-args -p config_file:=bridge.yaml
# The Gazebo topics are those of the shipped arena.sdf. Change them to your model's.
- topic_name: /clock
  ros_type_name: rosgraph_msgs/msg/Clock
  gz_type_name: gz.msgs.Clock
  direction: GZ_TO_ROS

- topic_name: /scan
  ros_type_name: sensor_msgs/msg/LaserScan
  gz_type_name: gz.msgs.LaserScan
  direction: GZ_TO_ROS

- topic_name: /odom
  ros_type_name: nav_msgs/msg/Odometry
  gz_type_name: gz.msgs.Odometry
  direction: GZ_TO_ROS

# Use geometry_msgs/msg/Twist for a robot file without `stamped: true`.
- topic_name: /cmd_vel
  ros_type_name: geometry_msgs/msg/TwistStamped
  gz_type_name: gz.msgs.Twist
  direction: ROS_TO_GZ
