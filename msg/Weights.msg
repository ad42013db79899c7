# model: from belief_network, after the tick's command. A piece of the world model, in turn.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets. brain/learning/courier.py lays out the arrays.

# Which piece this is, counted from 1 through all the networks. 0 says nothing.
float32 part

# The reward for one standard deviation of novelty.
float32 novelty_weight

# How little the reward says about where to go, from 0 to 1.
float32 silence

# 1 if any step in the replay has ended an episode.
float32 ever_ends

# [scales] The means, spreads and gains of the networks' inputs and outputs.
float32[] scales

# [weights] The piece.
float32[] weights
