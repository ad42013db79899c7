# A robot at a fixed speed that learns to steer along a line, from raw pixels.
simulator: {world: line_follower}

sensors:
  camera: {type: image, topic: image, width: 32, height: 32}
  offset:
    type: fields
    topic: line_offset
    message: std_msgs/msg/Float64
    paths: [data]
    hidden: true

motors:
  type: twist
  topic: cmd_vel
  linear: {min: 0.2, max: 0.2, acceleration: 2.5}
  angular: {min: -1.5, max: 1.5, acceleration: 30.0}

reward:
  terms:
    centred: {of: offset, weight: -10.0}
    on_line: {of: offset, below: 0.08, weight: 1.0}
    lost: {of: offset, above: 0.08, weight: -1.0, ends: failure}
  time_limit_s: 30
  at_time_limit: success
