# cells: from working_memory.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# How many cells or stripes were written on this tick.
float32 written

# How many hold something and are being read.
float32 shown

# [cells, active] The root's kernels that each cell holds, numbered within the root.
float32[] slots

# [cells, active] Their weights. All 0 for a cell that is empty or hidden.
float32[] weights

# [held] What the cells show to the networks, 24 numbers each: features that a stripe has kept, or a written
# belief's best kernel, one-hot. 0 where there is nothing.
float32[] contents

# [gating] The rule that filled them, as in Lessons. When it changes, the stored steps are filled anew by it.
float32[] gating
