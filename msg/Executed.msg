# executed: from reflex to senses.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# Who drove: 0 stop, 1 recovery, 2 teleop, 3 habit, 4 deliberate, 5 goal.
float32 source

# 1 if the stop zone forbade the command.
float32 protective_stop

# [motors] The winning command, before limits, from -1 to 1.
float32[] levels

# [motors] What was sent to the robot, on the same scale. Under a feedback law, its target.
float32[] physical

# [cells] The winning gates.
float32[] gates
