# prediction: from sequential_memory.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# The total variation distance between the last prediction and this tick's likelihood, 0 to 1.
float32 error

# [root] The probability of each of the root's kernels on the next tick.
float32[] prior
