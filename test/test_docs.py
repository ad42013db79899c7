"""The reference tables are made from the declarations. `python test/test_docs.py` writes them again."""

import json
import re
from pathlib import Path

import pytest
from pydantic import BaseModel

from sapience_ros.body.robot import Robot
from sapience_ros.brain.errors import models_in
from sapience_ros.brain.settings import Settings

ROOT = Path(__file__).parents[1]
MARK = "<!-- The rest is written by test/test_docs.py. -->\n"
PAGES = {"docs/robot-file.md": (Robot, ""), "docs/settings.md": (Settings, "brain")}


def tables(model, path, seen):
    rows, below = [], []
    for key, field in model.model_fields.items():
        if key == "type":
            continue
        plain = not field.is_required() and not isinstance(field.default, BaseModel | dict)
        default = f"`{json.dumps(field.default)}`" if plain else "required" * field.is_required()
        choices = [f"`{word}`" for word in re.findall(r"'(\w+)'", str(field.annotation)) if key != "sensors"]
        listed = f" One of {', '.join(choices)}." if "Literal['" in str(field.annotation) else ""
        rows.append(f"| `{field.alias or key}` | {default} | {field.description or ''}{listed} |")
        named = ".NAME" * (getattr(field.annotation, "__origin__", None) is dict)
        below += [(inner, f"{path}.{key}{named}".lstrip(".")) for inner in models_in(field.annotation)]
    kind = model.model_fields.get("type")
    title = (
        f"`{path}`" + (f" with `type: {kind.annotation.__args__[0]}`" if kind else "")
        if path
        else "Top level"
    )
    if model is not Settings:
        about = "\n".join(line.strip() for line in model.__doc__.strip().splitlines())
        yield "\n".join(
            [f"\n## {title}\n\n{about}\n", "| Key | Default | Meaning |", "|---|---|---|", *rows, ""]
        )
    for inner, inner_path in below:
        if inner not in seen and inner is not Settings:
            seen.add(inner)
            yield from tables(inner, inner_path, seen)


def page(name):
    return (ROOT / name).read_text("utf-8").split(MARK)[0] + MARK + "".join(tables(*PAGES[name], set()))


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_tables_are_current(name):
    assert (ROOT / name).read_text("utf-8") == page(name)


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.name
)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\(([^)#:]+)[#)]", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []


if __name__ == "__main__":
    for name in PAGES:
        (ROOT / name).write_text(page(name), "utf-8")
