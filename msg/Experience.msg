# experience: from belief_network, after the tick's command. Codes are as in Belief, without priors.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# The share of the last step's variance that the world model failed to predict, 0 to 1.
float32 model_error

# How many rows of the last six fields are in use.
float32 imagined

# [recalled] How many ticks ago each recalled tick was. 0 for an unused row.
float32[] recalled_ages

# [recalled] The curiosity reward that it would earn now.
float32[] recalled_curiosity

# [recalled, code] Its code under today's kernels.
float32[] recalled_slots

# [recalled, code] The code's weights.
float32[] recalled_weights

# [imagined] 1 if the next row follows from this one, 2 if the episode terminates, otherwise 0.
float32[] links

# [imagined] What the row's levels would earn.
float32[] rewards

# [imagined] The curiosity reward for arriving in the row.
float32[] curiosity

# [imagined, motors] The command tried.
float32[] levels

# [imagined, leaf_code] The row's code, for the leaves only.
float32[] slots

# [imagined, leaf_code] The code's weights.
float32[] weights
