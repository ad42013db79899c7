# cells: from working_memory.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# How many cells were written on this tick.
float32 written

# How many cells hold something and are being read.
float32 shown

# [cells, active] The root's kernels that each cell holds, numbered within the root.
float32[] slots

# [cells, active] Their weights. All 0 for a cell that is empty or hidden.
float32[] weights
