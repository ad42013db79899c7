"""Errors that users see as one line."""

from __future__ import annotations

import difflib
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError


class SapienceError(ValueError):
    """Something that the user can mend. The message says what and where."""


def nearest(word: str, valid: Iterable[str]) -> str:
    """Return a hint that names the valid word most like `word`."""
    some = list(itertools.islice(valid, 1000))  # an image has a channel for each pixel
    return f"the nearest valid one is {difflib.get_close_matches(word[:100], some, 1, 0)[0]!r}"


def explain(error: ValidationError, root: type[BaseModel]) -> str:
    """Return one line that names the key at fault in something validated as `root`."""
    # A misspelt key also makes the right one missing; the misspelling is the cause.
    problem = min(
        error.errors(),
        key=lambda problem: problem["type"] not in ("extra_forbidden", "invalid_key"),
    )
    keys, model = _follow(problem["loc"], root)
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "invalid_key":
        message = "unknown key; write numbers with a decimal point, not a comma"
    elif problem["type"] == "extra_forbidden":
        message = f"unknown key; {nearest(keys[-1], model.model_fields)}"
    elif problem["type"] == "missing":
        message = "this key is required"
    elif problem["type"] == "union_tag_not_found":
        keys, message = [*keys, "type"], "this key is required"
    elif problem["type"] == "union_tag_invalid":
        context = problem["ctx"]
        keys, message = [*keys, "type"], f"{context['tag']!r} is none of {context['expected_tags']}"
    return " ".join(f"{'.'.join(keys)}: {message}".removeprefix(": ").split())


def _follow(location: tuple[int | str, ...], root: type[BaseModel]) -> tuple[list[str], type[BaseModel]]:
    """Return the keys of an error's location as the file has them, and the last key's model."""
    keys: list[str] = []
    models: list[type[BaseModel]] = [root]
    owner, named = models[0], False
    for key in map(str, location):
        if named or not models:
            named = False
        elif len(models) > 1:  # pydantic puts the `type` that it picked into the location
            models = [m for m in models if key in get_args(m.model_fields["type"].annotation)]
            continue
        else:
            owner = models[0]
            annotation = getattr(owner.model_fields.get(key), "annotation", None)
            models = list(models_in(annotation))
            named = getattr(annotation, "__origin__", None) is dict
        keys.append(key)
    return keys, owner


def models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    """Yield the models that a field may hold."""
    if hasattr(annotation, "model_fields") and not get_args(annotation):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)
