# likelihood: from belief_network. The evidence for the root's kernels, before any prior.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# [active] Which kernels, numbered within the root.
float32[] slots

# [active] Their likelihoods, summing to 1.
float32[] weights

# [active] As in Belief.
float32[] births
