"""Tells the launch files which nodes to start."""

from sapience_environment import enter

if __name__ == "__main__":
    enter()
    from sapience_ros.nodes.launch_plan import main

    main()
