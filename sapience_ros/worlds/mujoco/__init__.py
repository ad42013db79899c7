"""A user's own MJCF or URDF model, played by MuJoCo. The library is imported only when a model is read."""
