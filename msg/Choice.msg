# choice: from serial_decision. Levels and gates are as in MotorCommand.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# 1 for a choice, 0 for an abstention.
float32 active

# The prediction error of the last step, in the reward's units.
float32 dopamine

# The discounted reward expected from here.
float32 value

# 1 if the next choice will explore in a way that the habit cannot copy, so that it should abstain.
float32 explore_next

# [motors] The choice, exploration included.
float32[] levels

# [cells] The same for the gates.
float32[] gates

# [motors] The best choice known. The habit learns from this.
float32[] greedy_levels

# [cells] The same for the gates.
float32[] greedy_gates
