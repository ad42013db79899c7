"""The figures and plots of docs/science.md: `python -m benchmarks.science`.

Each experiment gets one line in the results file, and one that has a line is not repeated.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from tqdm import tqdm

from benchmarks.records import add_result, markdown, results
from sapience_ros.experiments.catalogue import EXPERIMENTS, cells_of
from sapience_ros.experiments.trial import Plan

PLOTS = Path(__file__).parents[1] / "docs/plots"


def measure(name: str, plan: Plan) -> dict[str, Any]:
    """Run an experiment. Its plot is drawn again if the manual shows it."""
    figures, plot = EXPERIMENTS[name](plan)
    if (path := PLOTS / f"{name}.png").exists():
        plot.savefig(path, dpi=80)
    return {"name": name, "seeds": plan.seed_count, "quick": plan.quick, "figures": figures}


def tables() -> list[str]:
    """Return a Markdown table for each experiment so far, headed by what `sapience experiment` was given."""
    made = []
    for run in results("science"):
        seeds = f" --seeds {run['seeds']}" * (run["seeds"] != Plan().seed_count)
        head, *rows = cells_of(run["figures"])
        head[0] = f"`{run['name']}{' --quick' if run['quick'] else seeds}`"
        made.append(markdown(head, rows))
    return made


def main() -> None:
    """Do the experiments that are missing, and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--names", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--seeds", type=int, default=Plan().seed_count)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    for name in tqdm(arguments.names, unit="experiment"):
        if not results("science", name=name):
            add_result("science", measure(name, Plan(arguments.seeds, arguments.quick)))
    print(*tables(), sep="\n\n")


if __name__ == "__main__":
    main()
