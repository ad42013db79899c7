# A quadruped of 12 joints that learns to walk. It needs MuJoCo.
simulator: {world: mujoco, model: quadruped.xml}
rate_hz: 20

sensors:
  joints:
    type: joint_state
    topic: joint_states
    velocity: true
    joints: [lf_swing, lf_hip, lf_knee, rf_swing, rf_hip, rf_knee,
             lh_swing, lh_hip, lh_knee, rh_swing, rh_hip, rh_knee]
  imu: {type: imu, topic: imu, acceleration: false, orientation: true}
  odom: {type: odometry, topic: odom, all_speeds: true}

motors:
  type: joints
  topic: position_controller/commands
  command: position
  state: joints
  joints:
    lf_swing: &swing {home: 0.0, min: -0.2, max: 0.2, speed: 12}
    lf_hip: &hip {home: 0.75, min: -0.4, max: 0.4, speed: 12}
    lf_knee: &knee {home: -1.5, min: -0.4, max: 0.4, speed: 12}
    rf_swing: *swing
    rf_hip: *hip
    rf_knee: *knee
    lh_swing: *swing
    lh_hip: *hip
    lh_knee: *knee
    rh_swing: *swing
    rh_hip: *hip
    rh_knee: *knee

attempts: {reset: reset}

reward:
  terms:
    speed: {of: "min(odom.linear, 1)", weight: 1}
    straight: {of: abs(odom.angular), weight: -0.1}
    fall: {of: imu.gravity.z, above: -0.866, weight: 0, ends: failure}  # tilted by 30 degrees
  time_limit_s: 20
  at_time_limit: neither
