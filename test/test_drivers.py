"""The contract that every kind of head keeps, then what is particular to servos."""

from math import inf, nan, radians

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wisecam_core import HOLD, Command, WiseCamError
from wisecam_ptz_driver.driver import Driver
from wisecam_ptz_driver.servo import ServoGimbal, ServoSettings, open_servos
from wisecam_ptz_driver.settings import DriverSettings
from wisecam_ptz_driver.simulated import SimulatedGimbal
from wisecam_ptz_driver.stepper.gimbal import StepperGimbal, emulate
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_sim.pca9685 import Pca9685Chip

CLOSE = radians(1.5)  # a count of the chip, the dead band and the backlash
SLOW = {"pan_min_deg": -45, "pan_max_deg": 45, "speed_deg": 20, "watchdog": 0.5}
HEADS = {"sim": (DriverSettings(**SLOW), SimulatedGimbal), "servo": (ServoSettings(emulate=True, **SLOW), open_servos)}


class SteppedGimbal(StepperGimbal):
    """The ONVIF gimbal with its thread's work done in the bench's own time."""

    def __init__(self, settings):
        self.now = 0.0
        emulated, camera = emulate(settings, lambda: self.now)
        super().__init__(settings, camera, emulated, lambda: self.now)
        self._pilot.step()

    def _work(self):
        pass

    def poll(self, now):
        self.now = now
        self._pilot.step()
        return super().poll(now)


class Bench:
    def __init__(self, gimbal, settings):
        self.now, self.settings, self.driver = 0.0, settings, Driver(gimbal, settings, 0.0)

    def run(self, seconds, command=None, then=HOLD, age=0.1):
        """Returns the true pose at the end."""
        for tick in range(round(seconds / 0.02)):
            if order := command if command and not tick else then:
                self.driver.obey(order, age, self.now)
            self.now += 0.02
            self.reported, truth = self.driver.poll(self.now), self.driver.gimbal.true_pose(self.now)
        return truth


@pytest.fixture(params=[*HEADS, "absolute", "relative", "continuous"])
def bench(request):
    if request.param in HEADS:
        settings, open_gimbal = HEADS[request.param]
    else:
        steps = {"pan_step_deg": -60, "tilt_step_deg": 60} if request.param == "continuous" else {}
        motors = {"speed_deg": 60, "acceleration_deg": 200, "watchdog": 0.3}
        settings, open_gimbal = (
            StepperSettings(emulate=True, moves=request.param, **SLOW | motors | steps),
            SteppedGimbal,
        )
    yield (bench := Bench(open_gimbal(settings), settings))
    bench.driver.close(bench.now)


def test_it_turns_to_a_goal_and_reports_it(bench):
    assert bench.run(2, Command((0.4, -0.2))) == pytest.approx((0.4, -0.2), abs=CLOSE)
    assert bench.reported == pytest.approx((0.4, -0.2), abs=CLOSE)
    assert bench.driver.meter.usage.moves == 2


def test_it_keeps_to_its_speed_and_travel(bench):
    assert 0.5 < bench.run(0.5, Command((9.0, 9.0)))[0] / radians(0.5 * bench.settings.speed_deg) <= 1
    assert bench.run(3) == pytest.approx((radians(45), radians(30)), abs=CLOSE)


@pytest.mark.parametrize(("angles", "age"), [((nan, 0.1), 0.1), ((0.1, inf), 0.1), ((0.3, 0.3), 60), ((0.3, 0.3), nan)])
def test_senseless_and_stale_commands_reach_no_motor(bench, angles, age):
    assert bench.run(1, Command(angles), age=age) == pytest.approx((0, 0), abs=CLOSE)


def test_silence_stops_it_and_the_next_command_is_obeyed(bench):
    until_silence = radians(bench.settings.speed_deg * bench.settings.watchdog)
    assert bench.run(3, Command((0.7, 0.0)), then=None)[0] == pytest.approx(until_silence, abs=radians(2))
    assert bench.run(3, Command((-0.2, 0.0)))[0] == pytest.approx(-0.2, abs=CLOSE)


def servo_bench(chip, **settings):
    settings = ServoSettings(**settings)
    return Bench(ServoGimbal(settings, chip), settings)


def test_the_chip_gets_the_data_sheets_values_on_only_its_own_channels():
    chip = Pca9685Chip()
    servo_bench(chip, pan_channel=0, tilt_channel=5)
    assert chip.registers[0xFE] == 121
    assert chip.registers[0x06:0x0A] == bytes.fromhex("00003301")
    assert [channel for channel in range(16) if chip.pulse(channel)] == [0, 5]


@given(st.floats(-30, 30), st.floats(-10, 10), st.booleans(), st.floats(23, 27))
def test_the_pulse_follows_the_angle_trim_inversion_and_oscillator(degrees, trim, inverted, megahertz):
    chip, travel = Pca9685Chip(oscillator=megahertz * 1e6), {"pan_min_deg": -30, "pan_max_deg": 30}
    bench = servo_bench(chip, pan_trim_deg=trim, pan_inverted=inverted, oscillator_mhz=megahertz, **travel)
    bench.run(0.5, Command((radians(degrees), 0)))
    assert chip.pulse(0) * 1e6 == pytest.approx(1500 + (-11.1 if inverted else 11.1) * (degrees + trim), abs=2.6)


def test_a_restarted_driver_goes_on_from_where_the_head_is():
    chip = Pca9685Chip()
    servo_bench(chip).run(1, Command((0.5, 0.2)))
    before = chip.pulse(0), chip.pulse(1)
    bench = servo_bench(chip)
    bench.run(0.1)
    assert (chip.pulse(0), chip.pulse(1)) == before
    assert bench.reported == pytest.approx((0.5, 0.2), abs=CLOSE)


def test_it_recovers_from_a_chip_reset_and_from_bus_errors(monkeypatch):
    chip = Pca9685Chip()
    bench = servo_bench(chip)
    chip.power_up()
    with monkeypatch.context() as loose_wire:
        loose_wire.setattr(chip, "_address", 0)
        bench.run(1, Command((radians(20), 0)))
    bench.run(0.1)
    assert chip.pulse(0) == pytest.approx(1722e-6, abs=3e-6)


def test_resting_servos_can_be_released():
    chip = Pca9685Chip()
    bench = servo_bench(chip, release_after=1.0)
    bench.run(2, Command((0.2, 0)))
    assert chip.pulse(0) is None
    bench.run(0.5, Command((0.0, 0)))
    assert np.isclose(chip.pulse(0), 1500e-6, atol=3e-6)


def test_missing_hardware_is_explained():
    with pytest.raises(WiseCamError, match=r"/dev/i2c-250.*dtparam=i2c_arm=on"):
        open_servos(ServoSettings(i2c_bus=250))
    with pytest.raises(WiseCamError, match=r"no PCA9685 answers at 0x40.*i2cdetect"):
        servo_bench(Pca9685Chip(address=0x41))


def test_travel_beyond_the_pulse_range_is_refused():
    with pytest.raises(WiseCamError, match="pan_max_deg needs a pulse of 2388"):
        ServoSettings.checked("driver", {"pan_max_deg": 80})


def test_another_programs_leftovers_are_not_taken_for_a_pose():
    chip = Pca9685Chip()
    servo_bench(chip)
    chip.write_i2c_block_data(0x40, 0x06, [0] * 8)
    servo_bench(chip)
    assert (chip.pulse(0), chip.pulse(1)) == pytest.approx((1500e-6, 1500e-6), abs=3e-6)


def test_a_stop_is_obeyed_however_old_its_frame(bench):
    bench.run(0.3, Command((0.7, 0.0)))
    bench.run(0.02, Command(stop=True), age=60)
    assert bench.run(3)[0] < 0.4
