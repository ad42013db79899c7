# pursuit: from behavior_memory. habit: from parallel_decision. deliberate: from belief_network.
# Each goes to reflex every tick, and that is their order of priority.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# 1 for a command, 0 for an abstention, -1 to hold the robot still.
float32 active

# From 0 to 1. For a pursuit, the share of the way that is done.
float32 confidence

# [motors] -1 is a motor's `min` and 1 its `max`, linearly. A motor with options spreads them
# evenly.
float32[] levels

# [cells] 1 writes the root's belief into a cell, 0 reads the cell, and -1 keeps it hidden.
float32[] gates
