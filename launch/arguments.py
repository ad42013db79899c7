"""Each launch file's arguments, as name: (default, description). One with no default is required."""

ROBOT = "The robot file: a path, or the name of a shipped one."
SHARED = {
    "out": ("", "The run's folder. By default runs/ROBOT."),
    "seed": ("0", "The seed of a new brain and of the simulator."),
    "frozen": ("false", "Only act: learn nothing, and write nothing in the run's folder."),
    "checkpoint": ("newest", "The brain of a frozen run: newest, best, a pin or a tick."),
    "ticks": ("0", "Stop after this many ticks; 0 for never."),
    "without": ("", "Regions that are not started, separated by commas."),
    "replace": ("", "Regions played by your classes, as region=module:Class, with commas."),
    "namespace": ("/sapience", "The namespace of the brain's topics and services."),
    "log_level": ("info", "debug, info, warn or error."),
}
SIMULATED = {
    "robot": ("arena", ROBOT),
    "lockstep": ("false", "Tick as fast as the simulator goes, not in real time."),
    "domain_id": ("", "The simulation's ROS domain. By default an unused one."),
    **SHARED,
}
ARGUMENTS = {
    "brain": {
        "robot": (None, ROBOT),
        "armed": ("false", "Let the robot move from the start."),
        "use_sim_time": ("false", "Follow /clock."),
        "remote": ("", "Regions that run on a workstation, separated by commas."),
        "machine": ("robot", "robot, or workstation to start only the remote regions."),
        **SHARED,
    },
    "demo": {**SIMULATED, "viewer": ("false", "Open MuJoCo's viewer, if that plays the robot.")},
    "gazebo": {**SIMULATED, "gui": ("false", "Open Gazebo's window.")},
}
