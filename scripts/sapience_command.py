"""Runs the `sapience` command for the launch files."""

from sapience_environment import enter

if __name__ == "__main__":
    enter()
    from sapience_ros.cli.main import main

    main()
