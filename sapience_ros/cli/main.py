"""The `sapience` command. Each subcommand imports what it needs, so that `--help` is quick."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from sapience_ros.body.names import NAMESPACE
from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.errors import SapienceError
from sapience_ros.cli import keeping
from sapience_ros.cli.arguments import (
    ROBOT_HELP,
    Armed,
    Attempts,
    Folder,
    Gazebo,
    Json,
    Namespace,
    OfFrozen,
    Out,
    Seed,
    SimTime,
    Viewer,
    Which,
)
from sapience_ros.nodes.options import NODES, REFUSED, Options, parse_options
from sapience_ros.runs.folder import NEWEST, RunFolder, default_folder, new_manifest, unused_folder

DEMO_TICKS = 5000
FRESH_ATTEMPTS = 50

app = typer.Typer(
    help="A software brain that lets a ROS 2 robot learn a task by itself.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def demo(
    robot: Annotated[str, typer.Argument(help=ROBOT_HELP + " It needs a simulator.")] = "arena",
    ticks: Annotated[int, typer.Option(min=1, help="How long to learn.")] = DEMO_TICKS,
    attempts: Attempts = FRESH_ATTEMPTS,
    seed: Seed = 0,
    out: Out = None,
    gazebo: Gazebo = False,
    viewer: Viewer = False,
    as_json: Json = False,
) -> None:
    """Watch a simulated robot learn from scratch over real ROS 2 topics, one process a node."""
    from sapience_ros.cli.evaluation import evaluate
    from sapience_ros.cli.finishing import finish
    from sapience_ros.cli.running import run_graph

    folder = RunFolder(out or unused_folder("demo"))
    options = Options(
        robot=robot,
        viewer=viewer,
        out=str(folder.path),
        seed=seed,
        armed=True,
        lockstep=True,
        ticks=ticks,
        gazebo="headless" if gazebo else "off",
    )
    completed = run_graph([[node] for node in NODES], options)
    if folder.checkpoints():
        finish(
            folder,
            as_json=as_json,
            evaluation=evaluate(folder, attempts, seed, gazebo=gazebo) if completed else None,
        )


@app.command()
def run(
    robot: Annotated[str, typer.Argument(help=ROBOT_HELP)],
    sim: Annotated[bool, typer.Option("--sim", help="Also start the built-in simulator, armed.")] = False,
    gazebo: Gazebo = False,
    gui: Annotated[bool, typer.Option("--gui", help="Use Gazebo, and open its window.")] = False,
    viewer: Viewer = False,
    armed: Armed = False,
    frozen: Annotated[
        bool, typer.Option("--frozen", help="Only act: learn nothing, and write nothing in the folder.")
    ] = False,
    checkpoint: Which = NEWEST,
    out: Out = None,
    ticks: Annotated[int, typer.Option(min=0, help="Stop after this many ticks; 0 for never.")] = 0,
    seed: Seed = 0,
    namespace: Namespace = NAMESPACE,
    use_sim_time: SimTime = False,
    as_json: Json = False,
) -> None:
    """Run the graph in real time until Ctrl-C, which stops the robot and saves."""
    from sapience_ros.cli.running import run_graph

    sim = sim or gazebo or gui or viewer
    folder = RunFolder(out or default_folder(robot, simulated=sim, namespace=namespace), frozen=frozen)
    options = parse_options(
        {
            "robot": robot,
            "out": str(folder.path),
            "seed": seed,
            "armed": armed or sim,
            "frozen": frozen,
            "checkpoint": checkpoint,
            "viewer": viewer,
            "ticks": ticks,
            "gazebo": "gui" if gui else "headless" if gazebo else "off",
        }
    )
    groups = [["senses", *options.region_nodes()], ["reflex"], *([["simulator"]] if sim else [])]
    run_graph(groups, options, namespace, sim_time=use_sim_time)
    if folder.checkpoints():
        from sapience_ros.cli.finishing import finish  # only now, since it takes memory and time

        finish(folder, as_json=as_json)


@app.command()
def train(
    robot: Annotated[str | None, typer.Argument(help=ROBOT_HELP)] = None,
    gym: Annotated[
        str | None, typer.Option(metavar="ID", help="A Gymnasium task, instead of a robot.")
    ] = None,
    bag: Annotated[
        Path | None, typer.Option(help="Learn from a ROS 2 bag, instead of the simulator.")
    ] = None,
    replay: Annotated[
        bool,
        typer.Option("--replay", help="Learn only from the steps stored in --out, under today's reward."),
    ] = False,
    ticks: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="How many more ticks. [default: 10000, the whole bag, or 4000 with --replay]",
        ),
    ] = None,
    seed: Seed = 0,
    out: Out = None,
    namespace: Namespace = NAMESPACE,
    gazebo: Gazebo = False,
    as_json: Json = False,
) -> None:
    """Train in this process, with no ROS, as fast as it goes."""
    from sapience_ros.brain.brain import Brain
    from sapience_ros.cli import training
    from sapience_ros.cli.evaluation import require_playable
    from sapience_ros.cli.finishing import finish
    from sapience_ros.worlds.bags import Bag, BagTask, require_usable
    from sapience_ros.worlds.simulation import world_class
    from sapience_ros.worlds.tasks import GymTask, RobotTask, make_gym

    if bool(robot) == bool(gym) or (gym and bag):
        raise SapienceError("give either ROBOT, with or without --bag, or --gym ID")
    if gazebo and (gym or bag):
        raise SapienceError("--gazebo simulates a ROBOT, so it cannot go with --gym or --bag")
    if replay and (gym or bag or gazebo or not out):
        raise SapienceError(
            "--replay needs ROBOT and --out, the folder of its run, and nothing else to learn from"
        )
    folder = RunFolder(
        out or default_folder(robot or gym or "", simulated=bool(robot and not bag), namespace=namespace)
    )
    if folder.freeze.exists():
        raise SapienceError(f"this brain was frozen while it ran; to train it, delete {folder.freeze}")
    account = None
    if robot is None:
        env = make_gym(gym or "")
        new = Brain.for_spaces(env.observation_space, env.action_space, seed).manifest()
        with folder.claimed():
            folder.keep_gym(gym or "", new)
            training.train(
                folder, new, lambda brain: GymTask(brain, env, seed + brain.ticks), ticks or 10_000
            )
    elif replay:
        new = new_manifest(load_robot(robot), seed)
        folder.latest()  # refuse here a folder that has no brain
        with folder.claimed():
            training.replay(folder, robot, new, ticks or training.REPLAY_ROUNDS)
    elif bag:
        recording = Bag(bag, load_robot(robot), namespace)
        require_usable(recording, ticks := min(ticks or recording.ticks, recording.ticks))
        with folder.claimed():
            folder.keep_robot(robot, new := new_manifest(recording.robot, seed))
            task = training.train(folder, new, lambda brain: BagTask(brain, recording), ticks)
        account = task.playback.figures()
    else:
        world_class(body := load_robot(robot), gazebo=gazebo)
        require_playable(body)
        with folder.claimed():
            folder.keep_robot(robot, new := new_manifest(body, seed))
            training.train(
                folder, new, lambda brain: RobotTask(brain, body, seed, gazebo=gazebo), ticks or 10_000
            )
    finish(folder, as_json=as_json, bag=account)


@app.command(name="eval")
def evaluate(
    folder: Folder,
    attempts: Attempts = FRESH_ATTEMPTS,
    checkpoint: Which = NEWEST,
    seed: Seed = 0,
    gazebo: Gazebo = False,
    live: Annotated[bool, typer.Option("--live", help="Judge it on the robot itself, over ROS 2.")] = False,
    robot: Annotated[str, typer.Option(help="With --live, a robot file other than the run's own.")] = "",
    armed: Armed = False,
    namespace: Namespace = NAMESPACE,
    use_sim_time: SimTime = False,
    as_json: Json = False,
) -> None:
    """Judge a run's brain, frozen: in its simulator beside drivers that do not learn, or on the robot."""
    from sapience_ros.cli import evaluation

    if live and gazebo:
        raise SapienceError("--live uses the robot that is on the graph, so it cannot go with --gazebo")
    if not live and (robot or armed or use_sim_time or namespace != NAMESPACE):
        raise SapienceError("--robot, --armed, --namespace and --use-sim-time go with --live")
    if live:
        from sapience_ros.cli.live import evaluate_live
        from sapience_ros.cli.report import write_report

        options = Options(
            robot=robot,
            out=str(folder),
            seed=seed,
            armed=armed,
            frozen=True,
            checkpoint=checkpoint,
            attempts=attempts,
        )
        figures = evaluate_live(options, namespace, sim_time=use_sim_time)
    else:
        figures = evaluation.evaluate(RunFolder(folder), attempts, seed, gazebo=gazebo, checkpoint=checkpoint)
    print(json.dumps(figures) if as_json else evaluation.describe(figures), flush=True)
    if live:
        print(f"Report: {write_report(RunFolder(folder, frozen=True), figures)['report']}", file=sys.stderr)


@app.command()
def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="The folder of each run.")],
    out: Annotated[
        Path | None, typer.Option(help="The page. [default: DIR/report.html, or comparison.html]")
    ] = None,
    frozen: OfFrozen = False,
    as_json: Json = False,
) -> None:
    """Write a run's HTML report again, or one page that compares several runs."""
    from sapience_ros.cli.finishing import compare, finish

    runs = [RunFolder(folder, frozen=frozen) for folder in folders]
    if len(runs) == 1:
        finish(runs[0], as_json=as_json, page=out)
    else:
        compare(runs, out or Path("comparison.html"), as_json=as_json)


@app.command()
def tensorboard(
    folder: Folder,
    follow: Annotated[bool, typer.Option("--follow", help="Keep up with a run until Ctrl-C.")] = False,
    frozen: OfFrozen = False,
) -> None:
    """Write a run's scalars for TensorBoard."""
    from sapience_ros.cli.board import write_events

    print(f"Events: {write_events(RunFolder(folder, frozen=frozen), follow=follow)}")


for command in (keeping.checkpoints, keeping.pin, keeping.restore, keeping.export):
    app.command()(command)


def _draft(model: Path | None, namespace: str, *, floating: bool) -> str:
    from sapience_ros.cli.running import require_ros
    from sapience_ros.nodes.doctor.model_drafting import drafted_from_model

    if model:
        return drafted_from_model(model, floating=floating)
    require_ros()
    from sapience_ros.nodes.doctor.examine import draft

    return draft(namespace)


@app.command()
def doctor(
    robot: Annotated[str | None, typer.Argument(help=ROBOT_HELP + " Without it, one is drafted.")] = None,
    model: Annotated[Path | None, typer.Option(help="Draft from this MJCF or URDF file instead.")] = None,
    floating: Annotated[bool, typer.Option("--floating", help="Free the model's root, as for legs.")] = False,
    namespace: Namespace = NAMESPACE,
    use_sim_time: SimTime = False,
    as_json: Json = False,
) -> None:
    """Check a robot file against the live graph, and say how to mend each problem."""
    from sapience_ros.cli.running import require_ros

    if (robot and model) or (floating and not model):
        raise SapienceError(
            "give either ROBOT to check, or --model to draft from, with or without --floating"
        )
    if not robot:
        text = _draft(model, namespace, floating=floating)
        print(json.dumps({"draft": text}) if as_json else text)
        return
    body = load_robot(robot)
    require_ros()
    from sapience_ros.nodes.doctor.examine import examine

    findings = examine(body, namespace, sim_time=use_sim_time)
    if as_json:
        print(json.dumps([finding._asdict() for finding in findings]))
    else:
        print("\n".join(f"{'ok ' if f.ok else 'BAD'} {f.key}: {f.text}" for f in findings))
    raise typer.Exit(not all(finding.ok for finding in findings))


@app.command()
def experiment(
    name: Annotated[str, typer.Argument(help="Which one. An unknown name lists them all.")],
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="The most seeds for a row.")] = 10,
    quick: Annotated[bool, typer.Option("--quick", help="One seed, without the slowest rows.")] = False,
    out: Annotated[Path, typer.Option(help="The folder for the plot.")] = Path("runs/experiments"),
    as_json: Json = False,
) -> None:
    """Reproduce a result: print its figures beside a baseline, and draw its plot."""
    from sapience_ros.experiments.catalogue import EXPERIMENTS, as_markdown
    from sapience_ros.experiments.trial import Plan

    if name not in EXPERIMENTS:
        raise SapienceError(f"no experiment {name!r}; they are {', '.join(EXPERIMENTS)}")
    out.mkdir(parents=True, exist_ok=True)
    table, figure = EXPERIMENTS[name](Plan(seeds, quick))
    figure.savefig(plot := out / f"{name}.png", dpi=80)
    print(
        json.dumps({"figures": table, "plot": str(plot)})
        if as_json
        else f"{as_markdown(table)}\n\nPlot: {plot}"
    )


def main() -> None:
    """Run the command. What the user can mend is one line, with no traceback."""
    try:
        app()
    except (SapienceError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(REFUSED)


if __name__ == "__main__":
    main()
