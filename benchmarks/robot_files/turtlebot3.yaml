# ROBOTIS's TurtleBot3 Burger model in Gazebo. It learns to reach goals in the map, on its own wheel odometry.
simulator: {world: arena, model: turtlebot3_burger/model.sdf}
rate_hz: 5  # as its lidar

sensors:
  scan: {type: laser_scan, topic: scan, mount: {x_m: -0.032}}
  goal: {type: goal, topic: goal_pose, odometry: odom}

motors:
  type: twist
  topic: cmd_vel
  wheels: {separation_m: 0.16, max: 0.22}
  linear: {min: 0.0, max: 0.22, acceleration: 1.0}
  angular: {min: -1.5, max: 1.5, acceleration: 10.0}

reward:
  terms:
    progress: {of: goal.distance, progress: true, weight: 10.0}
    arrival: {of: goal.distance, below: 0.25, weight: 5.0, ends: success}
    crowding: {of: scan, squared: true, weight: -0.003}
    near_miss: {of: protective_stop, above: 0.5, weight: -5.0, ends: failure}
  time_limit_s: 50

safety:
  stop_zone: {sensor: scan, radius_m: 0.11, margin_m: 0.09}
