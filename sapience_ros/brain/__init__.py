"""The regions, their kernels, the wiring table and `Brain`. Nothing here imports ROS."""
