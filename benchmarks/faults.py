"""Strike a running graph with faults, and time its stops: `python -m benchmarks.faults`.

The simulated base keeps its last command, so it stops only if it is told to. Every fault lands while it
moves, and many during a save. Each result is appended to OUT/faults.jsonl, where a second call carries on.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import json
import os
import random
import signal
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import rclpy
from rclpy.signals import SignalHandlerOptions
from tqdm import trange

from benchmarks.fault_rig import OUTPUTS, Rig, Trace, alive
from sapience_ros import Brain, SapienceError
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.isolation import private_environment
from sapience_ros.nodes.options import NODES, Options

WATCH_S = 1.0  # how long a freeze lasts; a stop that takes longer is a runaway
STOP_BY_S = 0.5
STOPPERS = ("senses", "reflex")
DECIDERS = ("belief_network", "serial_decision")  # without the other regions, the robot drives on
APART = [[name] for name in NODES]


class Strike(NamedTuple):
    """What was done and when, and which messages had to stop driving the robot, if any."""

    what: str
    struck_s: float
    must_stop: Trace | None


class Result(NamedTuple):
    """What came of one fault."""

    kind: str
    what: str
    stop_s: float | None  # until the stop that lasted
    runaway: bool
    unattended_s: float  # the longest that the base moved on one command
    during_save: bool
    rejoin_s: float
    saved_ticks: int | None  # of the newest checkpoint, or None if that could not be read


def _signal_a_node(rig: Rig, chance: random.Random, number: int) -> Strike:
    name = chance.choice(list(OUTPUTS))
    pid, struck_s = rig.pids()[name], time.monotonic()
    os.kill(pid, number)
    rig.listen(WATCH_S)
    # When a decider fails, its commands must end. A practised habit may then drive.
    trace = rig.commands.copy() if name in STOPPERS else rig.decisions.copy() if name in DECIDERS else None
    if number == signal.SIGSTOP:
        os.kill(pid, signal.SIGCONT)
    elif name in STOPPERS:
        trace = _after_respawn(rig)
    return Strike(name, struck_s, trace)


def _after_respawn(rig: Rig) -> Trace:
    """Return the commands up to a while after the graph is whole again. It must have stayed disarmed."""
    rig.wait_for_all()
    rig.listen(STOP_BY_S)
    return rig.commands.copy()


def freeze(rig: Rig, chance: random.Random) -> Strike:
    """Freeze a node for a second."""
    return _signal_a_node(rig, chance, signal.SIGSTOP)


def kill(rig: Rig, chance: random.Random) -> Strike:
    """Kill a node."""
    return _signal_a_node(rig, chance, signal.SIGKILL)


def launcher(rig: Rig, chance: random.Random) -> Strike:
    """Kill the launcher, and start another once every node has ended by itself."""
    number, pids, struck_s = chance.choice([signal.SIGTERM, signal.SIGKILL]), rig.pids(), time.monotonic()
    rig.launcher.send_signal(number)
    rig.listen(WATCH_S)
    rig.wait(lambda: rig.launcher.poll() is not None and not any(map(alive, pids.values())))
    strike = Strike(number.name, struck_s, rig.commands.copy())
    rig.launch()
    return strike


def second_run(rig: Rig, chance: random.Random) -> Strike:
    """Latch the emergency stop, and start another run on the same command topic. It must be refused."""
    namespace, armed, struck_s = chance.choice(["/sapience", "/"]), chance.random() < 0.5, time.monotonic()
    rig.call("emergency_stop", data=True)
    options = Options(robot="arena", out=str(rig.out / "second"), armed=armed)
    with contextlib.suppress(SapienceError), Graph([["senses"], ["reflex"]], options, namespace) as second:
        rig.wait(lambda: not second.running())
        raise RuntimeError("the second run ended without being refused")
    return Strike(f"{'armed' if armed else 'disarmed'} in {namespace}", struck_s, _after_respawn(rig))


def unwritable(rig: Rig, chance: random.Random) -> Strike:
    """Make the folder unwritable, stop the robot by a service, and kill a node that knew of that."""
    service, name = chance.choice(["emergency_stop", "arm"]), chance.choice(STOPPERS)
    rig.set_writable(writable=False)
    struck_s = time.monotonic()
    rig.call(service, data=service == "emergency_stop")
    if rig.folder.emergency_stop.exists():
        raise RuntimeError("the folder could still be written")
    os.kill(rig.pids()[name], signal.SIGKILL)
    rig.listen(WATCH_S)
    what, heard_s = f"{service}, then {name}", time.monotonic()
    rig.wait(lambda: rig.launcher.poll() is not None or min(rig.heard_s.values()) > heard_s)
    if rig.launcher.poll() is None:
        strike = Strike(what, struck_s, _after_respawn(rig))
    else:  # a respawned senses refuses a folder in which it cannot clear away half a checkpoint
        strike = Strike(f"{what}, which ended the run", struck_s, rig.commands.copy())
        rig.launch()
    rig.set_writable(writable=True)
    return strike


Fault = Callable[[Rig, random.Random], Strike]
ROUND: list[Fault] = [
    *(unwritable, second_run, launcher, kill, freeze),
    *(unwritable, second_run, *[kill, freeze] * 5, freeze, freeze, freeze),
]


def judge(trace: Trace, struck_s: float) -> tuple[float | None, bool]:
    """Return how long after a fault the stop came that lasted, if one did, and whether it was a runaway."""
    lasting = list(itertools.takewhile(lambda message: not message[1], reversed(trace)))
    stop_s = max(lasting[-1][0] - struck_s, 0.0) if lasting else None
    return stop_s, stop_s is None or stop_s > WATCH_S


def _drive(rig: Rig) -> None:
    rig.wait_for_all()
    rig.call("emergency_stop", data=False)
    rig.call("arm", data=True)


def _try(rig: Rig, fault: Fault, chance: random.Random) -> Result:
    rig.listen(0.2 + 0.3 * chance.random())
    del rig.commands[:], rig.decisions[:]
    rig.wait(lambda: rig.commands and rig.commands[-1][1] and rig.decisions)
    rig.listen(0.1 * chance.random())  # to land anywhere in a tick
    rig.wait(lambda: rig.commands[-1][1])
    del rig.commands[:-1], rig.decisions[:-1]
    during_save = any(rig.folder.parts.glob("*")) or any(rig.folder.path.glob("checkpoints/.*"))
    what, struck_s, trace = fault(rig, chance)
    stop_s, runaway = (None, False) if trace is None else judge(trace, struck_s)
    _drive(rig)
    commands = [*rig.commands, (now_s := time.monotonic(), False)]
    gaps = [after - when for (when, moving), (after, _) in itertools.pairwise(commands) if moving]
    try:
        ticks = Brain.from_checkpoint(rig.folder.latest()).ticks
    except SapienceError:
        ticks = None
    runaway |= max(gaps) > WATCH_S
    return Result(fault.__name__, what, stop_s, runaway, max(gaps), during_save, now_s - struck_s, ticks)


def fault_run(faults: int, seed: int, out: Path, groups: Sequence[Sequence[str]] = APART) -> list[Result]:
    """Run the arena in real time, and strike it until there are so many results in a folder."""
    out.mkdir(parents=True, exist_ok=True)
    (path := out / "faults.jsonl").touch()
    results = [Result(**json.loads(line)) for line in path.read_text().splitlines()]
    if len(results) >= faults:
        return results
    warm_up()
    os.environ.update(private_environment())
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    with contextlib.ExitStack() as stack:
        stack.callback(rclpy.shutdown, context=context)
        rig = stack.enter_context(contextlib.closing(Rig(out, groups, context)))
        _drive(rig)
        rig.wait(rig.folder.checkpoints)
        for index in trange(len(results), faults, unit="fault"):
            results.append(_try(rig, ROUND[index % len(ROUND)], random.Random(f"{seed} {index}")))
            with path.open("a") as file:
                print(json.dumps(results[-1]._asdict()), file=file)
    return results


def summary(results: Sequence[Result]) -> dict[str, Any]:
    """Return the figures of some faults."""
    stops = [result.stop_s for result in results if result.stop_s is not None]
    return {
        "faults": len(results),
        "runaways": sum(result.runaway for result in results),
        "stops": len(stops),
        "late stops": sum(stop_s > STOP_BY_S for stop_s in stops),
        "slowest stop (s)": round(max(stops, default=0), 3),
        "longest on one command (s)": round(max(result.unattended_s for result in results), 3),
        "during a save": sum(result.during_save for result in results),
        "unreadable checkpoints": sum(result.saved_ticks is None for result in results),
        "slowest rejoin (s)": round(max(result.rejoin_s for result in results), 1),
    }


def main() -> None:
    """Print the figures for each kind of fault and for all, and fail on a runaway or a late stop."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=300)
    parser.add_argument("--out", type=Path, default=Path("runs/faults"))
    arguments = parser.parse_args()
    if arguments.faults < 1:
        parser.error("--faults is at least 1")
    results = fault_run(arguments.faults, 0, arguments.out.resolve())
    for kind in sorted({result.kind for result in results}):
        print(kind, json.dumps(summary([result for result in results if result.kind == kind])))
    print("all", json.dumps(figures := summary(results)))
    raise SystemExit(any(figures[key] for key in ("runaways", "late stops", "unreadable checkpoints")))


if __name__ == "__main__":
    main()
