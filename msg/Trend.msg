# trend: from sequential_memory. The inputs and their last changes, in pairs, each on a grid of 9 x 9 tiles.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# 1 once the task has shown that it needs them. Until then the rest is 0.
float32 needed

# [trend] The four tiles around each pair's point. First comes each input with its own change.
float32[] slots

# [trend] Their weights, which sum to 1 for those pairs, and to 0.5 for the others.
float32[] weights

# [trend] The same, predicted for when a command that is sent now will land.
float32[] ahead_slots

# [trend] Their weights.
float32[] ahead_weights
