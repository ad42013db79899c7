# belief: from belief_network. The best kernels of each node of the tree: leaves first, root last.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# How many slots have held a kernel. 0 means that there is no belief.
float32 kernels

# [code] Which kernels, numbered over the whole tree.
float32[] slots

# [code] Their weights. Each node's sum to 1, or are all 0.
float32[] weights

# [code] A stamp that changes whenever the slot is given a new kernel.
float32[] births

# [code] The slot that was best when that kernel was born, or -1. Start its weights from there.
float32[] origins
