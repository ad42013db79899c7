# A torque-limited pendulum under a ros2_control effort controller. It learns to swing up and balance.
# The angle is 0 when it hangs. Not yet run on hardware.
simulator: {world: pendulum}
rate_hz: 20

sensors:
  joints: {type: joint_state, topic: joint_states, joints: [pivot], continuous: [pivot], velocity: true}

motors:
  type: joints
  topic: effort_controller/commands
  command: effort
  joints:
    pivot: {min: -1.5, max: 1.5, acceleration: 60.0}  # N m, and N m/s

reward:
  terms:
    height: {of: joints.pivot.cos, weight: -1.0}
    calm: {of: joints.pivot.velocity, squared: true, weight: -0.005}
  time_limit_s: 10
  at_time_limit: neither
