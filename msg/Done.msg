# done: to the simulator in lockstep, when a region has finished the header's tick.
# ready: to senses. With tick 0 the node can start, or still lives: a region says so once a second.
# With tick N it has a snapshot from after N ticks.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets.

# 0 senses, 1 belief_network, 2 sequential_memory, 3 working_memory, 4 parallel_decision, 5
# serial_decision, 6 reflex, 7 behavior_memory.
float32 node
