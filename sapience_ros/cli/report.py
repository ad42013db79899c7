"""Self-contained HTML pages about one run, or several."""

from __future__ import annotations

import base64
import io
from collections import Counter
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure

from sapience_ros.brain.errors import SapienceError
from sapience_ros.cli import plots
from sapience_ros.cli.causes import OUTSIDE, paid_by_term
from sapience_ros.cli.evaluation import successes
from sapience_ros.cli.paths import paths_figure
from sapience_ros.cli.summary import summary
from sapience_ros.runs.eras import this_era
from sapience_ros.runs.folder import RunFolder
from sapience_ros.runs.journal import read_journal
from sapience_ros.runs.watch import ENDINGS, TASK
from sapience_ros.worlds.competence import RECENT

TABLE_BLOCKS = 10
AS_TEXT: Any = {"text.parse_math": False}  # or a name with two dollar signs would be set as a formula


def _image(figure: Figure | None) -> str:
    if figure is None:
        return ""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return base64.b64encode(buffer.getvalue()).decode()


def _endings(journal: Path) -> list[tuple[str, int, int]]:
    """Return each way that attempts ended, how often in all, and how often lately."""
    names = list(map(plots.ending_name, read_journal(journal, ENDINGS)))
    return [(name, count, names[-RECENT:].count(name)) for name, count in Counter(names).most_common()]


def _terms(journal: Path) -> list[tuple[str, float, float]]:
    """Return what each term of today's reward paid a tick, at first and lately."""
    if not (blocks := [row for row in this_era(journal, TASK) if row["steps"]]):
        return []
    means = {name: np.transpose(paid)[0] for name, paid in paid_by_term(blocks).items()}
    count = min(TABLE_BLOCKS, max(len(blocks) // 2, 1))
    return [
        (name, paid[:count].mean() + 0.0, paid[-count:].mean() + 0.0)
        for name, paid in means.items()
        if name != OUTSIDE or paid.any()
    ]


def _write(path: Path, **values: Any) -> None:
    template = resources.files("sapience_ros.cli").joinpath("report.html").read_text("utf-8")
    page = jinja2.Template(template, autoescape=True).render(successes=successes, **values)
    path.write_text(page, "utf-8", errors="replace")


def write_report(
    folder: RunFolder, evaluation: dict[str, dict[str, Any]] | None = None, path: Path | None = None
) -> dict[str, Any]:
    """Write a run's report, by default in its folder, and return its summary."""
    figures, journal = summary(folder) | {"report": str(path or folder.report)}, folder.journal
    spans: Counter[str] = Counter()
    for kind, start, end in plots.spans(journal):
        spans[kind] += end - start
    try:
        paths, no_paths = paths_figure(folder), ""
    except SapienceError as error:
        paths, no_paths = None, str(error)
    with matplotlib.rc_context(AS_TEXT):
        _write(
            path or folder.report,
            name=folder.path.resolve().name,
            summary=figures,
            spans=spans,
            evaluation=evaluation,
            curve=_image(plots.progress_figure(journal)),
            endings=_endings(journal),
            terms=_terms(journal),
            paths=_image(paths),
            no_paths=no_paths,
            regions=_image(plots.regions_figure(journal)),
        )
    return figures


def write_comparison(folders: Sequence[RunFolder], path: Path) -> dict[str, dict[str, Any]]:
    """Write one page about some runs, and return their summaries by name."""
    runs = {str(folder.path): summary(folder) | {"report": str(path)} for folder in folders}
    with matplotlib.rc_context(AS_TEXT):
        curve = _image(plots.comparison_figure({str(folder.path): folder.journal for folder in folders}))
    _write(path, name=f"{len(runs)} runs compared", runs=runs, curve=curve)
    return runs
