"""The learner node's parameters."""

from wisecam_core.settings import setting
from wisecam_detector.settings import ReidSettings


class LearnerSettings(ReidSettings):
    learn: bool = setting(False, "Start the learner; it needs the `train` extra")
    store: str = setting("~/.local/share/wisecam", "The folder of what is learned; a namespace gets one inside it")
    store_mb: float = setting(30.0, "Size of the store beyond which the longest unseen people go, MB", 1, 10000)
    cpu_share: float = setting(0.25, "The most that it takes of one core", 0.01, 1)
    steps: int = setting(250_000, "Simulated frames to train for, for each walk that is seen", 1000, 100_000_000)
    averaged: int = setting(4, "How many of the latest people's models are averaged to start the next", 1, 1000)
    regular_weight: float = setting(4.0, "Weight in that average of someone recognised; the others have 1", 1, 1000)
