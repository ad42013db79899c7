# The arena's task, for a base that steers like a car.
simulator: {world: arena}
rate_hz: 10

sensors:
  scan: {type: laser_scan, topic: scan, sectors: 16}
  goal: {type: goal, topic: goal_pose, odometry: odom}
  bumper: {type: fields, topic: bumper, message: std_msgs/msg/Bool, paths: [data], hidden: true}

motors:
  type: twist
  topic: cmd_vel
  turning_radius_m: 0.3
  linear: {min: -0.22, max: 0.22, acceleration: 2.5}
  angular: {min: -0.73, max: 0.73, acceleration: 30.0}  # the top speed over the turning radius

reward:
  terms:
    progress: {of: goal.distance, progress: true, weight: 10.0}
    arrival: {of: goal.distance, below: 0.25, weight: 5.0, ends: success}
    crowding: {of: scan, squared: true, weight: -0.0015}
    contact: {of: bumper, above: 0.5, weight: -5.0, ends: failure}
    near_miss: {of: protective_stop, above: 0.5, weight: -5.0, ends: failure}
  time_limit_s: 50

safety:
  stop_zone: {sensor: scan, radius_m: 0.12, margin_m: 0.05, braking: 2.5}
