# observation: from senses to every node, once a tick.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# What the last tick's command earned, in the task's units.
float32 reward

# 1 if the episode ended here and nothing more can be earned.
float32 terminated

# 1 if the episode was cut short here.
float32 truncated

# 1 for a success, -1 for a failure, otherwise 0.
float32 outcome

# 1 if the regions may learn and explore: the robot is armed, and the brain is not frozen.
float32 learning

# 1 if this tick does not follow on from the last one.
float32 gap

# 1 if a sensor cannot be used, or the robot waits for its next attempt. The robot stops.
float32 fault

# 1 if the robot may move: it is armed, and is not waiting for its next attempt.
float32 armed

# Who drove on the last tick, as in Executed.
float32 source

# Metres that the odometry moved since the last tick, or 0 if the robot has none.
float32 travelled

# Square metres that it entered for the first time since this node started.
float32 covered

# [inputs] Each visible sensor's channels in the robot file's order and their own units. NaN is
# unknown.
float32[] sensors

# [motors] The last tick's winning command, before limits, from -1 to 1.
float32[] levels

# [motors] What was sent to the robot, on the same scale.
float32[] physical

# [cells] The last tick's winning gates, as in MotorCommand.
float32[] gates
