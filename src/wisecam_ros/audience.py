"""Whether anyone but the graph's own nodes listens. They get every message; without them, a node may send fewer."""

import math
import re
import time
from collections.abc import Sequence

from rclpy.node import Node

from wisecam_ros.topics import Topic

_COUNT_EVERY, _ASK_EVERY = 0.9, 30.0  # s; the second for one listener who has taken another's place
_ASK_STRANGERS_EVERY = 3.0  # s; a node's name may be discovered later than its subscription


class Audience:
    def __init__(self, node: Node, topics: Sequence[tuple[Topic, str]]) -> None:
        """Each topic comes with a pattern for the names of the nodes in this namespace that do not count."""
        self._node, self._topics = node, [(node.resolve_topic_name(topic.name), ours) for topic, ours in topics]
        self._counts: list[int] = []
        self._counted_at = self._asked_at = -math.inf
        self._is_there = False

    def is_there(self) -> bool:
        """Asking who listens takes ten times as long as counting them."""
        if (now := time.monotonic()) - self._counted_at > _COUNT_EVERY:
            self._counted_at, counts = now, [self._node.count_subscribers(name) for name, _ in self._topics]
            if counts != self._counts or now - self._asked_at > (
                _ASK_STRANGERS_EVERY if self._is_there else _ASK_EVERY
            ):
                self._is_there = any(self._has_strangers(*topic) for topic in self._topics)
                self._counts, self._asked_at = counts, now
        return self._is_there

    def _has_strangers(self, topic: str, ours: str) -> bool:
        return not all(
            one.node_namespace == self._node.get_namespace() and re.fullmatch(ours, one.node_name)
            for one in self._node.get_subscriptions_info_by_topic(topic)
        )
