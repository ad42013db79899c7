# A TurtleBot3 Burger that learns to reach goals within 1.5 m of where it starts.
# Not yet run on hardware. Topics, types and limits follow ROBOTIS's turtlebot3 packages.
simulator: {world: arena, teleport: false}

sensors:
  scan: {type: laser_scan, topic: scan}
  # Remove roam_m to give every goal yourself, as a PoseStamped in the odom frame.
  goal: {type: goal, topic: goal_pose, odometry: odom, roam_m: 1.5}

motors:
  type: twist
  topic: cmd_vel
  stamped: true  # false on Humble
  wheels: {separation_m: 0.16, max: 0.22}
  linear: {min: 0.0, max: 0.22, acceleration: 2.5}
  angular: {min: -1.5, max: 1.5, acceleration: 10.0}

reward:
  terms:
    progress: {of: goal.distance, progress: true, weight: 10.0}
    arrival: {of: goal.distance, below: 0.25, weight: 5.0, ends: success}
    crowding: {of: scan, squared: true, weight: -0.0015}
    near_miss: {of: protective_stop, above: 0.5, weight: -5.0, ends: failure}
  time_limit_s: 50

safety:
  # The margin keeps things beyond the lidar's minimum range of 0.12 m.
  stop_zone: {sensor: scan, radius_m: 0.11, margin_m: 0.09, lidar_x_m: -0.032}
