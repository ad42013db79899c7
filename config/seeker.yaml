# A two-wheeled base that learns to drive to the red post among four, from a colour camera alone. It needs MuJoCo.
simulator:
  world: mujoco
  model: seeker.xml
  scatter:
    base: {x: [-1.2, 1.2], y: [-1.2, 1.2], yaw: [-3.1416, 3.1416], gap_m: 0.5}
    red: &post {x: [-1.3, 1.3], y: [-1.3, 1.3], gap_m: 0.4}
    green: *post
    blue: *post
    yellow: *post
rate_hz: 10

sensors:
  camera: {type: image, topic: image, width: 64, height: 64, colour: true}
  red: {type: transform, from: base, to: red, hidden: true}
  green: {type: transform, from: base, to: green, hidden: true}
  blue: {type: transform, from: base, to: blue, hidden: true}
  yellow: {type: transform, from: base, to: yellow, hidden: true}

motors:
  type: joints
  topic: velocity_controller/commands
  command: velocity
  joints:
    left_wheel: &wheel {min: -6, max: 6, acceleration: 40}  # 0.3 m/s
    right_wheel: *wheel

attempts: {reset: reset}

reward:
  terms:  # the base touches a post at 0.2 m
    progress: {of: red, progress: true, weight: 10}
    arrival: {of: red, below: 0.25, weight: 20, ends: success}
    wrong_post:
      of: "min(norm(green), min(norm(blue), norm(yellow)))"
      below: 0.25
      weight: -5
      ends: failure
  time_limit_s: 20
