# lessons: from serial_decision, after the tick's command. What it would do in some states that it has stored.
# Sent as the data of a std_msgs/Float32MultiArray, field after field. docs/topics.md gives the header
# and the sizes in brackets. The habit learns from these too, but a teacher need not send them.

# 1 if there are lessons.
float32 given

# [lessons, state] The states. NaN is unknown.
float32[] states

# [lessons, levels] The best levels known for each, for the motors and then the gates.
float32[] levels

# [gating] The rule for working memory's stripes, laid out by brain/learning/gating.py. All 0 keeps nothing.
float32[] gating
