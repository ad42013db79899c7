# The SO-101 arm learns to bring its gripper to targets. Its model is not shipped.
simulator: {world: mujoco, model: so101.xml}

sensors:
  joints:
    type: joint_state
    topic: joint_states
    joints: [shoulder_pan, shoulder_lift, elbow_flex, wrist_flex]
  hand: {type: transform, from: base, to: gripperframe, hidden: true}

inputs:
  offset: target - hand

motors:
  type: joints
  topic: arm_controller/commands
  command: position
  state: joints
  joints:
    shoulder_pan: {min: -1, max: 1, acceleration: 20, lower: -1.9, upper: 1.9}
    shoulder_lift: {min: -1, max: 1, acceleration: 20, lower: -1.7, upper: 1.7}
    elbow_flex: {min: -1, max: 1, acceleration: 20, lower: -1.65, upper: 1.65}
    wrist_flex: {min: -1, max: 1, acceleration: 20, lower: -1.65, upper: 1.65}

attempts:
  target: {x: [0.15, 0.35], y: [-0.2, 0.2], z: [0.05, 0.25]}

reward:
  terms:
    progress: {of: offset, progress: true, weight: 100}
    arrival: {of: offset, below: 0.02, weight: 5, ends: success}
  time_limit_s: 5
