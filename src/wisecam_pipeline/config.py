"""Every stage's settings."""

from dataclasses import dataclass, field

from wisecam_camera.settings import CameraSettings
from wisecam_detector.settings import DetectorSettings
from wisecam_policy.settings import PolicySettings
from wisecam_ptz_driver.settings import DriverSettings
from wisecam_tracker.settings import TrackerSettings


@dataclass(frozen=True)
class Config:
    camera: CameraSettings = field(default_factory=CameraSettings)
    detector: DetectorSettings = field(default_factory=DetectorSettings)
    tracker: TrackerSettings = field(default_factory=TrackerSettings)
    policy: PolicySettings = field(default_factory=PolicySettings)
    driver: DriverSettings = field(default_factory=DriverSettings)
