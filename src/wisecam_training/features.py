"""The `wisecam` actor's view of its inputs: everything in half-views, with left and right folded together.

This has no weights. It is part of the ONNX graph, so training and the camera cannot come to differ.
"""

import torch
from torch import Tensor

from wisecam_core.geometry import in_camera_axes
from wisecam_policy.layout import AGES, OUTCOMES, QUANTILES
from wisecam_training.agent import Tensors

_QUARTER = torch.pi / 2
_LOOKAHEADS = (0.0, 0.3, 0.8, 2.0)  # s beyond the delay
_MEMORIES = (0.25, 0.8)  # s over which a rate is fitted
SEQUENCE_SIZE = 7
_MOMENTS = len(_LOOKAHEADS) + 1
SUMMARY_SIZE = 4 * _MOMENTS + 2 * len(_MEMORIES) + 33 + 17 * len(QUANTILES) + 6


def _squash(values: Tensor) -> Tensor:
    return values / torch.sqrt(1 + values.abs())


def _fitted_rates(age: Tensor, path: Tensor) -> Tensor:
    """Slopes of straight lines through the recent path, one for each of the _MEMORIES."""
    weights = torch.softmax(-torch.tensor(AGES, dtype=torch.float32) / torch.tensor(_MEMORIES)[:, None], dim=1)
    earlier = weights @ age - age.transpose(1, 2)
    leverage = weights * earlier
    return leverage @ path / ((leverage * earlier).sum(dim=2, keepdim=True) + 1e-3)


def _suggested(hint: Tensor, pan: Tensor, unit: Tensor, offsets: Tensor, size: Tensor, delay: Tensor) -> Tensor:
    """All 0 without a memory. `offsets` and `size` are the person's, in units, in the goal's picture."""
    outcomes, votes, likeness, alike, asked_at = hint.split([len(QUANTILES) * len(OUTCOMES), 1, 1, 1, 1], dim=1)
    left, right, up, down, seconds, *changes = outcomes.unflatten(1, (len(QUANTILES), -1)).unbind(dim=2)
    (across, above), (half_width, half_height) = offsets.split(1, dim=1), size.split(1, dim=1)
    half_pan, half_tilt = unit.split(1, dim=1)
    leftward, since = half_pan > 0, torch.sin(pan - asked_at)
    left, right = (left - since) / half_pan.abs(), (right + since) / half_pan.abs()
    onward, back = torch.where(leftward, left, right), torch.where(leftward, right, left)
    up, down = up / half_tilt, down / half_tilt
    bend_pan, later_pan = (torch.where(leftward, change, change.flip(1)) / half_pan for change in changes[::2])
    # How far the goal's picture is from showing all that is to come, on each side.
    beyond = across + half_width + onward, half_width - across + back
    beyond_tilt = half_height + above + up, half_height - above + down
    bend_tilt, later_tilt = (change / half_tilt for change in changes[1::2])
    columns = [
        *(torch.tanh(3 * (1 - side)) for side in (*beyond, *beyond_tilt)),
        *(2 * _squash(onward) - 1, torch.tanh(3 * back), _squash(3 * up), _squash(3 * down)),
        *(2 * torch.exp(-torch.relu(seconds - delay) / 1.5), seconds / 8 - 1),
        *(_squash(4 * bend_pan), _squash(4 * bend_tilt), _squash(later_pan), _squash(3 * later_tilt)),
        *(torch.log(votes + 1) - 1, 3 * likeness - 1, torch.log(alike + 0.1) / 2, torch.ones_like(votes)),
        # The least aim from which no further move, or only one, shows the rest of the way.
        *((onward + half_width - spans).clamp(-1, 1.2) for spans in (1, 2.7)),
        torch.tanh(3 * (1.8 - onward - half_width)),
        *((side[:, -1:] + half_height - 1).clamp(-1, 1) for side in (up, down)),
    ]
    return torch.cat(columns, dim=1) * (votes > 0)


def features(history: Tensor, state: Tensor, hint: Tensor) -> Tensors:
    """`sequence` for the LSTM, `summary` for the layers above, and the `origin` and `unit` of actions."""
    age, bearings, sizes, reaches = history.split([1, 2, 2, 2], dim=2)
    lag, since, step, room_low, room_high, view, scalars = state.split([2, 2, 2, 2, 2, 2, 9], dim=1)
    goal_tilt, off_centre, unseen_for, speed, acceleration, delay, start, period, economy = scalars.split(1, dim=1)
    latest, half_view = bearings[:, 0], view / 2
    pan, tilt = latest.split(1, dim=1)
    # Left and up as seen along the line to the person: unlike pan and tilt, that stays smooth under the camera.
    path = torch.cat(in_camera_axes(bearings[..., :1] - pan[:, None], bearings[..., 1:], tilt[:, None], torch)[1:], 2)
    sizes = sizes / half_view[:, None]
    size = sizes[:, :4].mean(dim=1)
    rates = _fitted_rates(age, path)

    # Where the person would be in the goal's picture, now and at a steady pace.
    horizons = torch.cat([torch.zeros_like(delay), delay + torch.tensor(_LOOKAHEADS)], dim=1) + unseen_for
    pans, tilts = pan + torch.tensor([0, _QUARTER, 0]), tilt * torch.tensor([1, 0, 1]) + torch.tensor([0, 0, _QUARTER])
    toward, sideways = torch.stack(in_camera_axes(pans, tilts, goal_tilt, torch), dim=2).split([1, 2], dim=1)
    ahead, across = (toward + horizons[..., None] * (rates[:, :1] @ sideways)).split([1, 2], dim=2)
    offsets = torch.atan(across / ahead.clamp(min=0.1)) / half_view[:, None]
    margins = torch.tanh(3 * (1 - offsets.abs() - size[:, None]))

    side = (offsets[:, 2, :1] >= 0).float() * 2 - 1
    mirror = torch.cat([side, torch.ones_like(side)], dim=1)
    # Looking down, a turn of the pan axis sweeps less of the picture.
    half_pan = torch.atan(torch.tan(half_view[:, :1]) / torch.cos(tilt).clamp(min=0.3))
    unit = mirror * torch.cat([half_pan, half_view[:, 1:]], dim=1)
    scale = (mirror * half_view)[:, None]
    pace = rates / scale
    forward = mirror > 0
    rooms = torch.cat([torch.where(forward, room_high, room_low), torch.where(forward, room_low, room_high)], 1)
    cut_off = torch.relu(10 * reaches - 9)
    summary = [
        *(_squash(offsets * mirror[:, None]).flatten(1), margins.flatten(1), _squash(4 * pace).flatten(1)),
        *(_squash(2 * pace[:, 0] * delay), 3 * size - 1, cut_off[:, 0], _squash(2 * lag / unit)),
        torch.exp(-since) * torch.tanh(2 * step / unit),
        torch.tanh(delay + step.abs() / speed + speed / acceleration - since),  # is a move still to show?
        torch.tanh(rooms / view.repeat(1, 2) * torch.tensor([1, 2, 1, 2])),
        *(2 * view - 2, 2 * goal_tilt, 2 * tilt, torch.sin(tilt) / half_view[:, 1:], (off_centre + pan) * side),
        *(torch.tanh(2 * unseen_for), torch.exp(-2 * age[:, -1]), torch.log(view[:, :1] / speed), 2.5 * delay - 1.5),
        *(4 * (speed / acceleration).clamp(max=0.8) - 1, 3 * start - 0.5, 10 * period - 1, 4 * economy - 2),
        *(2 * _squash(rates[:, 0] * mirror), 0.7 * pan * side),
        _suggested(hint, pan, unit, offsets[:, 0] * mirror, size, delay + unseen_for),
    ]
    mean_pace = _squash(-4 * path / scale / (age + 0.1))
    sequence = torch.cat([age - 1, mean_pace, 3 * sizes - 1, cut_off], dim=2).flip(1)
    origin = torch.cat([pan, tilt - goal_tilt], dim=1)
    return {"sequence": sequence, "summary": torch.cat(summary, dim=1), "origin": origin, "unit": unit}
