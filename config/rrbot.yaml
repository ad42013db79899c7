# The two-joint arm of ros2_control_demos' first example. It learns to hold the pose in which joint1
# is at its highest and joint2 straight.
# Not yet run on hardware. Topics, types and limits follow that example.
# Its simulated hardware closes only 1% of its error a cycle, so the arm crawls and `reflex` says so. For the
# speeds below, set example_param_hw_slowdown to 1 in the example's ros2_control xacro file.
sensors:
  joints: {type: joint_state, topic: joint_states, joints: [joint1, joint2]}

motors:
  type: joints
  topic: forward_position_controller/commands
  command: position
  state: joints
  joints:
    joint1: {min: -0.5, max: 0.5, lower: -1.0, upper: 1.0}
    joint2: {min: -0.5, max: 0.5, lower: -1.0, upper: 1.0}

reward:
  terms:
    raised: {of: joints.joint1.position, weight: 1.0}
    straight: {of: joints.joint2.position, squared: true, weight: -1.0}
  time_limit_s: 20
  at_time_limit: neither
