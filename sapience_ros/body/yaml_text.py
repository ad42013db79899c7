"""YAML that is safe to expand, and in which a slip does not pass for a value."""

from __future__ import annotations

import io
import reprlib
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from sapience_ros.brain.errors import SapienceError

MAX_BYTES = 100_000
MAX_DEPTH = 20
_TAG = "tag:yaml.org,2002:"

Keys = tuple[str, ...]


def parse(text: bytes) -> tuple[Any, dict[Keys, int]]:
    """Return a document, and the line of each key that is followed by no value, not even `null`."""
    if len(text) > MAX_BYTES:
        raise SapienceError(f"a robot file has at most {MAX_BYTES:,} bytes")
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH
    try:
        if (root := yaml.compose(text)) is None:
            return None, {}
        (checker := _Checker(yaml)).visit(root, (), 0)
        return yaml.constructor.construct_document(root), checker.empty
    except MaxDepthExceededError:
        raise SapienceError(f"it nests more than {MAX_DEPTH} deep") from None
    except MarkedYAMLError as error:
        problem = " ".join(str(error.problem).split(" with value")[0].split())
        raise SapienceError(f"line {error.problem_mark.line + 1}: {problem}") from None
    except (YAMLError, AssertionError) as error:  # ruamel asserts that it knows a %YAML version
        raise SapienceError(f"not YAML in UTF-8: {str(error).splitlines()[0]}") from None


def dump(document: Any) -> str:
    """Return a document as text, with its keys in their order."""
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.representer.sort_base_mapping_type_on_output = False
    writer.width = 110
    writer.dump(document, text)
    return text.getvalue().rstrip()


def _refusal(node: Node, problem: str) -> SapienceError:
    return SapienceError(f"line {node.start_mark.line + 1}: {problem}")


def _cut(text: str) -> bool:
    return text.count("(") > text.count(")")


class _Checker:
    """Walks the nodes as if each alias were written out, before anything is built from them."""

    def __init__(self, yaml: YAML) -> None:
        self.yaml = yaml
        self.empty: dict[Keys, int] = {}
        self.size = 0

    def visit(self, node: Node, keys: Keys, depth: int) -> None:
        self.size += 1 + (len(node.value) if isinstance(node, ScalarNode) else 0)
        if self.size > MAX_BYTES:
            raise SapienceError(f"with its aliases written out, it has more than {MAX_BYTES:,} bytes")
        if depth > MAX_DEPTH:
            raise _refusal(node, f"it nests more than {MAX_DEPTH} deep, or an alias holds itself")
        if isinstance(node, ScalarNode):
            self._scalar(node, keys)
        elif node.tag not in (_TAG + "map", _TAG + "seq"):
            raise _refusal(node, f"could not determine a constructor for the tag {node.tag!r}")
        elif isinstance(node, MappingNode):
            self._mapping(node, keys, depth)
        else:
            for item in node.value:
                self.visit(item, keys, depth + 1)

    def _scalar(self, node: ScalarNode, keys: Keys) -> None:
        try:
            value = self.yaml.constructor.construct_object(node, deep=True)
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
            kind = str(node.tag).removeprefix(_TAG)
            raise _refusal(node, f"{reprlib.repr(node.value)} is not a valid {kind}") from None
        if value is None and not node.value:
            self.empty[keys] = node.start_mark.line + 1

    def _mapping(self, node: MappingNode, keys: Keys, depth: int) -> None:
        seen = set()
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise _refusal(key, "a key is one word, not a list or a mapping")
            if key.value in seen:
                raise _refusal(key, f'found duplicate key "{" ".join(key.value.split())}"')
            if key.value == "ros__parameters":
                raise _refusal(
                    key, "this is a ROS parameter file; a robot file has sensors, motors and reward"
                )
            if node.flow_style and isinstance(value, ScalarNode) and not value.style and _cut(value.value):
                raise _refusal(
                    value, f"{key.value} lacks a ), or a comma cuts it short; inside {{ }}, quote a formula"
                )
            seen.add(key.value)
            if key.tag == _TAG + "merge":
                self.visit(value, keys, depth + 1)
                continue
            self.visit(key, keys, depth + 1)
            self.visit(value, path := (*keys, key.value), depth + 1)
            if path in self.empty and isinstance(value, ScalarNode):
                self.empty[path] = key.start_mark.line + 1  # an empty value's own mark may be lines later
                if value.value:  # it overrides an empty one from a merge
                    del self.empty[path]
