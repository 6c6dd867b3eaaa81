"""Limits on YAML, in which a few lines can stand for gigabytes, or for a loop."""

from typing import Any, NamedTuple

import yaml

DEEPEST = 20  # levels
LARGEST = 1 << 20  # bytes of a file, and characters once its aliases are written out


class _Extent(NamedTuple):
    levels: int
    characters: int


class Bounded(yaml.composer.Composer):
    """To be mixed into a loader."""

    _level = 0
    peek_event: Any

    def compose_document(self) -> yaml.Node | None:
        self._extents: dict[yaml.Node, _Extent] = {}
        return super().compose_document()

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event = self.peek_event()
        too_deep = yaml.MarkedYAMLError(None, None, f"it is nested more than {DEEPEST} levels deep", event.start_mark)
        if self._level > DEEPEST:
            raise too_deep
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        if not isinstance(event, yaml.AliasEvent):
            self._extents[node] = self._measure(node)
        # An alias of a node that is not measured yet stands inside that node.
        if node not in self._extents or self._level + self._extents[node].levels > DEEPEST:
            raise too_deep
        if self._extents[node].characters > LARGEST:
            raise yaml.MarkedYAMLError(None, None, "its aliases make it larger than 1 MB", event.start_mark)
        return node

    def _measure(self, node: yaml.Node) -> _Extent:
        if isinstance(node, yaml.ScalarNode):
            return _Extent(0, len(node.value) + 1)
        items = [one for pair in node.value for one in pair] if isinstance(node, yaml.MappingNode) else node.value
        inside = [self._extents[item] for item in items]
        return _Extent(1 + max((one.levels for one in inside), default=0), 1 + sum(one.characters for one in inside))
