# foresight: from belief_network. The belief expected for when a command that is sent now will land.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# 1 if slots and weights are in use. With no delay, or no world model, act on the belief itself.
float32 predicted

# The ticks that a command waits before it acts. Credit a step to the command sent that much earlier.
float32 delay

# As in Experience, for the last step.
float32 model_error

# [code] As in Belief.
float32[] slots

# [code] As in Belief, without priors.
float32[] weights

# [motors] The levels that are expected to earn the most on that tick.
float32[] advice

# [motors] The reward that hangs on each of them. All 0 where there is no advice.
float32[] stakes
