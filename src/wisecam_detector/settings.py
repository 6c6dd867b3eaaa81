"""The detector node's parameters."""

from typing import Any, Self

from pydantic import Field, field_validator

from wisecam_core.settings import Settings, setting, topic_name


class ReidSettings(Settings):
    """The detector and the learner share these."""

    reid_model: str = setting("", "Optional ONNX re-identification model, in place of recognition by colours")
    reid_cosine: float = setting(0.7, "Least cosine between its embeddings of one person", 0, 1)


class DetectorSettings(ReidSettings):
    threshold: float = setting(10.0, "Least change that counts as motion, grey levels; noise raises it", 2, 100)
    smallest: float = setting(0.07, "Least size of an object, as a share of the picture's height", 0.02, 0.9)
    glance_every: float = setting(10.0, "Without the network: seconds between looks around while following", 1, 3600)
    model: str = setting("", "Empty for the default person network, none for motion alone, or your own ONNX file")
    topic: str = setting("", "Another detector's vision_msgs/Detection2DArray, taken in place of any model")
    classes: list[int | str] = Field([0], min_length=1, description="What to follow, by name or number; 0 is person")
    model_score: float = setting(0.35, "Least score at which the model is believed", 0.01, 1)

    @field_validator("classes", mode="before")
    @classmethod
    def _of_one_type(cls, classes: Any) -> Any:
        """As a ROS parameter's items must be."""
        words = [
            str(one).strip() for one in (classes if isinstance(classes, list | tuple) else str(classes).split(","))
        ]
        return [int(word) for word in words] if all(word.isdecimal() for word in words) else words

    @field_validator("topic")
    @classmethod
    def _is_a_topic(cls, topic: str) -> str:
        return topic and topic_name(topic)

    @property
    def uses_default_network(self) -> bool:
        return not (self.model.strip() or self.topic)

    def for_drawn_scene(self) -> Self:
        """The simulator's people are drawn, so they need no download."""
        return self.model_copy(update={"model": "none"}) if self.uses_default_network else self
