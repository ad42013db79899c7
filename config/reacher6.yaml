# A planar arm of 6 joints, 1 m long, that learns to bring its tip to a target.
simulator: {world: reacher}

sensors:
  joints:
    type: joint_state
    topic: joint_states
    joints: &joints [joint1, joint2, joint3, joint4, joint5, joint6]
    continuous: *joints
  offset: {type: fields, topic: target_offset, message: geometry_msgs/msg/Vector3, paths: [x, y]}

motors:
  type: joints
  command: velocity
  topic: velocity_controller/commands
  joints:
    joint1: {min: -1.0, max: 1.0, acceleration: 20.0}
    joint2: {min: -1.0, max: 1.0, acceleration: 20.0}
    joint3: {min: -1.0, max: 1.0, acceleration: 20.0}
    joint4: {min: -1.0, max: 1.0, acceleration: 20.0}
    joint5: {min: -1.0, max: 1.0, acceleration: 20.0}
    joint6: {min: -1.0, max: 1.0, acceleration: 20.0}

reward:
  terms:
    progress: {of: offset, progress: true, weight: 10.0}
    arrival: {of: offset, below: 0.05, weight: 5.0, ends: success}
  time_limit_s: 10
