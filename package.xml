<?xml version="1.0"?>
<package format="3">
  <name>sapience_ros</name>
  <version>0.4.0</version>
  <description>A software brain that lets a ROS 2 robot learn a task by itself, on its own CPU.</description>
  <maintainer email="maintainers@example.org">The sapience_ros maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- The Python libraries in setup.py come from pip: several are too old or missing in apt. -->
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>rosidl_adapter</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
