# curiosity: from belief_network.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# The information gain of the leaves that are not noise, times the novelty.
float32 reward

# The mean Jensen-Shannon divergence from prior to posterior over the nodes, in bits.
float32 information_gain

# From 1 where no kernel has been visited to 0 where all have been often.
float32 novelty
