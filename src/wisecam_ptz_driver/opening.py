"""Opens a real head of any kind."""

from wisecam_ptz_driver.gimbal import Gimbal
from wisecam_ptz_driver.pca9685 import open_bus
from wisecam_ptz_driver.servo import ServoGimbal, ServoSettings
from wisecam_ptz_driver.settings import DriverSettings
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_ptz_driver.wire.gimbal import WireGimbal
from wisecam_ptz_driver.wire.opening import open_line
from wisecam_ptz_driver.wire.settings import WireSettings


def open_head(settings: DriverSettings) -> Gimbal:
    if isinstance(settings, ServoSettings):
        return ServoGimbal(settings, open_bus(settings.i2c_bus))
    if isinstance(settings, WireSettings):
        return WireGimbal(settings, *open_line(settings))
    from wisecam_ptz_driver.stepper.gimbal import open_stepper  # zeep is large, and other heads do without

    assert isinstance(settings, StepperSettings)
    return open_stepper(settings)
