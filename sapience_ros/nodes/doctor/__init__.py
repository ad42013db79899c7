"""`sapience doctor`: drafting a robot file from the live graph, and checking one against it."""
