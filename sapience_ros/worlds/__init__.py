"""What a brain runs on without a robot: built-in simulators, Gymnasium and bags."""
