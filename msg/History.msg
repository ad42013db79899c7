# history: from sequential_memory. The root's likelihood on recent ticks, newest first.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# [taps, active] Which kernels, numbered within the root.
float32[] slots

# [taps, active] Their likelihoods. All 0 for a tick before the episode's start.
float32[] weights
