"""The interface of all heads. One thread makes every call, with the time of a monotonic clock."""

from abc import ABC, abstractmethod

from wisecam_core import Angles

TICKS = 0.02, 0.1  # s between polls around a move, which is one servo period, and at rest


class Gimbal(ABC):
    dead_reckoned = False  # its pose is only the sum of its moves, so it wants `correct`
    pose_age: float | None = 0.0  # s, of what `poll` gave last; None while the pose is not known at all
    ticks = TICKS  # that will do while only the tracker needs its poses
    may_settle = True  # it may move unasked, to take up a pose or a zoom that it knows

    @property
    def responding(self) -> bool:
        return True

    @property
    def dropped_goals(self) -> int:
        """Grows whenever the head gives up a goal, or finds itself elsewhere."""
        return 0

    def correct(self, offset: Angles, exposed_at: float) -> None:  # noqa: B027
        """The picture exposed then showed the head this far from its reported pose. May come from any thread."""

    @abstractmethod
    def turn_to(self, goal: Angles, now: float) -> None:
        """Replace the goal. It is finite and within the travel limits."""

    @abstractmethod
    def turn_at(self, speeds: Angles, now: float) -> None:
        """Until told otherwise. The caller keeps the head within its travel."""

    @abstractmethod
    def stop(self, now: float) -> None:
        """The zoom too."""

    def zoom_to(self, zoom: float, now: float) -> None:  # noqa: B027
        """Only a head whose settings have `zooms` is asked."""

    def zoom(self, now: float) -> float:
        return 1.0

    @abstractmethod
    def poll(self, now: float) -> Angles:
        """Do whatever is due on the device, and return the best knowledge of its pose."""

    def true_pose(self, now: float) -> Angles | None:
        """Where a simulated or emulated head really points; None for a real one."""
        return None

    def true_zoom(self, now: float) -> float:
        return 1.0

    def close(self) -> None:  # noqa: B027
        """Let go of the device. The head has been stopped."""
