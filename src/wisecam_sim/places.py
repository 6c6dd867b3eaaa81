"""The simulated places, built of textured blocks. Metres; x is ahead, y left and z up from the lens's foot."""

from collections.abc import Callable
from dataclasses import dataclass

from wisecam_core.arrays import Random
from wisecam_sim.textures import Texture, courses, mottled, panels, pattern

Span = tuple[float, float]


@dataclass(frozen=True)
class Block:
    x: Span
    y: Span
    z: Span
    texture: Texture


@dataclass(frozen=True)
class Place:
    blocks: list[Block]
    lens_height: float
    floor_middle: tuple[float, float]  # of where people walk
    floor_half_size: tuple[float, float]
    bushes: tuple[tuple[float, float, float], ...] = ()  # the middles of their crowns


def yard(rng: Random) -> Place:
    """A walled yard with a lamp post to pass behind, seen from the house."""
    brick = courses(rng, (92, 118, 182), (170, 180, 192), rows=24, columns=8, metres=2.8)
    plaster, stone = mottled(rng, (178, 212, 232), 0.025), mottled(rng, (160, 168, 172))
    hedge, iron = mottled(rng, (58, 122, 72), 0.2, 2.5), mottled(rng, (62, 58, 52))
    window = panels(rng, (238, 240, 240), (158, 122, 84), 2, 2)
    wood = courses(rng, (72, 116, 164), (40, 62, 90), rows=12, columns=1, metres=1.5)
    blocks = [
        Block((-2, 14), (-12, 12), (-1, 0), courses(rng, (168, 180, 188), (122, 130, 136), 8, 6, 4.8)),
        Block((12, 13), (-3, 11), (0, 6), plaster),
        Block((11.5, 13), (-11, -3), (0, 5), brick),
        Block((-2, 13), (10, 11), (0, 3.2), brick),
        Block((-2, 13), (-11, -10), (0, 2.2), hedge),
        Block((-2, -0.3), (-11, 11), (0, 6), plaster),
        Block((11.9, 12), (-3, 10), (0, 0.5), stone),
        Block((11.85, 12), (1.0, 2.3), (0, 2.3), panels(rng, (104, 92, 40), (128, 114, 52), 2, 3)),
        Block((11.4, 12), (0.7, 2.6), (0, 0.15), stone),
        Block((11.0, 11.5), (-6.2, -4.2), (0, 0.5), wood),
        Block((10.8, 11.6), (3.6, 5.2), (0, 0.55), wood),
        Block((10.8, 11.6), (-2.6, -1.0), (0, 0.55), wood),
        Block((2, 9), (9.2, 10), (0, 0.9), hedge),
        Block((3.7, 3.82), (-2.5, -2.38), (0, 3.6), iron),
        Block((3.6, 3.92), (-2.6, -2.28), (3.6, 4.0), panels(rng, (62, 58, 52), (170, 225, 235), 1, 1)),
    ]
    for y, z in ((-1.9, 1.2), (3.8, 1.2), (6.8, 1.2), (-1.9, 3.7), (1.0, 3.7), (3.8, 3.7), (6.8, 3.7)):
        blocks.append(Block((11.93, 12), (y, y + 1.3), (z, z + 1.3), window))
    blocks += [Block((11.43, 11.5), (y, y + 1.6), (1.3, 2.8), window) for y in (-6.0, -9.0)]
    return Place(blocks, 2.8, (7.3, 0.0), (2.8, 7.5), bushes=((11.0, 4.4, 1.15), (11.0, -1.8, 1.15)))


def room(rng: Random) -> Place:
    """The paper's room: 15 m², with the camera in the middle of the ceiling."""
    x, y, height = 2.15, 1.75, 2.9
    wall = mottled(rng, (196, 208, 214), 0.03, 2.0)
    blocks = [
        Block((-3, 3), (-3, 3), (-1, 0), courses(rng, (104, 150, 194), (66, 98, 132), 16, 2, 2.4)),
        Block((-3, 3), (-3, 3), (height, 4), mottled(rng, (232, 234, 234), 0.01)),
        *(Block(span, (-3, 3), (0, height), wall) for span in ((x, 3), (-3, -x))),
        *(Block((-3, 3), span, (0, height), wall) for span in ((y, 3), (-3, -y))),
        Block((-0.5, 1.2), (-0.8, 0.6), (0, 0.01), pattern(rng, (132, 118, 104), (70, 66, 120))),
        Block((x - 0.03, x), (-0.7, 0.7), (0.9, 2.2), panels(rng, (240, 240, 240), (204, 184, 150), 2, 2)),
        Block((-x, -x + 0.03), (0.3, 1.2), (0, 2.05), panels(rng, (70, 104, 146), (82, 120, 164), 2, 3)),
        Block((-x, -x + 0.2), (-1.5, -0.3), (0, 1.8), panels(rng, (150, 170, 184), (80, 96, 120), 3, 5)),
        Block((0.2, 1.4), (y - 0.03, y), (1.1, 1.9), pattern(rng, (150, 160, 110), (40, 44, 50))),
        Block((-1.5, -0.2), (y - 0.2, y), (0, 0.8), panels(rng, (96, 128, 160), (116, 150, 184), 3, 2)),
        Block((-1.0, 0.0), (-y, -y + 0.03), (1.0, 1.8), pattern(rng, (110, 140, 190), (230, 230, 230))),
        Block((0.5, 1.6), (-y, -y + 0.12), (0.15, 0.75), panels(rng, (225, 225, 225), (180, 180, 180), 8, 1)),
    ]
    return Place(blocks, height - 0.1, (0.0, 0.0), (x - 0.45, y - 0.45))


PLACES: dict[str, Callable[[Random], Place]] = {"yard": yard, "room": room}
