# An iRobot Create 3 with an added RPLIDAR, mounted as in iRobot's create3_lidar_slam example. It learns
# to reach goals within 1.5 m of where it starts.
# Not yet run on hardware. Topics, types and limits follow iRobot's Create 3 documentation.
simulator: {world: arena, teleport: false}

sensors:
  scan: {type: laser_scan, topic: scan}
  # Remove roam_m to give every goal yourself, as a PoseStamped in the odom frame.
  goal: {type: goal, topic: goal_pose, odometry: odom, roam_m: 1.5}

motors:
  type: twist
  topic: cmd_vel
  # With its own safety on, the base allows each wheel 0.306 m/s, and limits how far it will reverse.
  wheels: {separation_m: 0.235, max: 0.306}
  linear: {min: 0.0, max: 0.25, acceleration: 0.9}
  angular: {min: -1.5, max: 1.5, acceleration: 7.0}

reward:
  terms:
    progress: {of: goal.distance, progress: true, weight: 10.0}
    arrival: {of: goal.distance, below: 0.25, weight: 5.0, ends: success}
    crowding: {of: scan, squared: true, weight: -0.0015}
    near_miss: {of: protective_stop, above: 0.5, weight: -5.0, ends: failure}
  time_limit_s: 50

safety:
  # The rest of the lidar's mount comes from TF. With no TF, check that the scan's zero angle points ahead.
  stop_zone: {sensor: scan, radius_m: 0.18, margin_m: 0.1, lidar_x_m: -0.012}
