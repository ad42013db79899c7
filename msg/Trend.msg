# trend: from sequential_memory. The history that the present does not show. All 0 after a gap.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# [features] How each feature has changed since the last tick.
float32[] change

# [action] The command that acted in that time: the continuous levels, then each other choice one-hot.
float32[] action
