# foresight: from belief_network. The state expected for when a command that is sent now will land.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# 1 if state is in use. With no delay, act on the present state.
float32 predicted

# The ticks that a command waits before it acts. Credit a step to the command sent that much earlier.
float32 delay

# The share of the changes' variance that the world model has lately missed, on steps new to it.
float32 model_error

# How many times its usual error the worst feature has now. Past 3.5 the habit hands back.
float32 strangeness

# [state] The features, the two fields of Trend, and the contents of Cells. NaN is unknown.
float32[] state
