"""Judging a frozen brain on the robot itself."""

from __future__ import annotations

from typing import Any

from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.errors import SapienceError
from sapience_ros.cli.evaluation import Attempt, figures_of
from sapience_ros.cli.running import run_graph
from sapience_ros.nodes.options import Options
from sapience_ros.runs.folder import RunFolder
from sapience_ros.runs.journal import ATTEMPTS, read_journal
from sapience_ros.runs.watch import ENDINGS


def evaluate_live(options: Options, namespace: str, *, sim_time: bool) -> dict[str, dict[str, Any]]:
    """Run a frozen graph for some attempts, or until interrupted, and return its figures.

    An attempt in which a person took over is no success.
    """
    folder = RunFolder(options.out, frozen=True)
    folder.require_checkpoint()
    if not (options.robot or folder.robot_file.exists()):
        raise SapienceError(f"{folder.path} has no robot file, so there is no robot to judge it on")
    options = options.model_copy(update={"robot": options.robot or str(folder.robot_file)})
    reward = load_robot(options.robot).reward
    if reward.time_limit_s is None and not any(term.ends for term in reward.terms.values()):
        raise SapienceError("reward: no attempt would ever end; give it a time_limit_s")
    run_graph([["senses"], ["reflex"]], options, namespace, sim_time=sim_time)
    if not (rows := read_journal(folder.journal, ATTEMPTS)[: options.attempts]):
        raise SapienceError("no attempt was finished")
    steps = {row["tick"]: row["steps"] for row in read_journal(folder.journal, ENDINGS)}  # without the waits
    results = [
        Attempt(steps.get(row["tick"], 0), row["reward"], -1 if row["taught"] else row["outcome"])
        for row in rows
    ]
    blocks = read_journal(folder.journal, "executed")
    driven = sum(1 - block["stop"] for block in blocks)
    extra = {
        "taken_over": sum(bool(row["taught"]) for row in rows),
        "action_rate": round(sum(block["action_rate"] for block in blocks) / driven, 3) if driven else None,
    }
    return {"brain": figures_of(results, reward) | extra}
