# The Unitree A1 learns to walk backwards. Its model is not shipped.
simulator: {world: mujoco, model: a1.xml}
rate_hz: 20

sensors:
  joints:
    type: joint_state
    topic: joint_states
    velocity: true
    joints: [
      FR_hip_joint, FR_thigh_joint, FR_calf_joint,
      FL_hip_joint, FL_thigh_joint, FL_calf_joint,
      RR_hip_joint, RR_thigh_joint, RR_calf_joint,
      RL_hip_joint, RL_thigh_joint, RL_calf_joint,
    ]
  imu: {type: imu, topic: imu, acceleration: false, orientation: true}
  odom: {type: odometry, topic: odom, all_speeds: true}

motors:
  type: joints
  topic: position_controller/commands
  command: position
  state: joints
  joints:
    FR_hip_joint: &hip {home: 0.05, min: -0.2, max: 0.2, speed: 21}
    FR_thigh_joint: &thigh {home: 0.7, min: -0.4, max: 0.4, speed: 21}
    FR_calf_joint: &calf {home: -1.4, min: -0.4, max: 0.4, speed: 21}
    FL_hip_joint: *hip
    FL_thigh_joint: *thigh
    FL_calf_joint: *calf
    RR_hip_joint: *hip
    RR_thigh_joint: *thigh
    RR_calf_joint: *calf
    RL_hip_joint: *hip
    RL_thigh_joint: *thigh
    RL_calf_joint: *calf

reward:
  terms:
    speed: {of: "min(-odom.linear, 1)", weight: 1}
    straight: {of: abs(odom.angular), weight: -0.1}
    fall: {of: imu.gravity.z, above: -0.866, weight: 0, ends: failure}  # tilted by 30 degrees
  time_limit_s: 20
  at_time_limit: neither
