import numpy as np
import pytest

from scenarios import HOME, LENS, walk, write_video, yard
from wisecam_core import Lens
from wisecam_core.geometry import box_middle
from wisecam_sim.box_world import BoxWorld, Episode, Flaws
from wisecam_sim.habits import generate_sites
from wisecam_sim.rigs import STEPPER
from wisecam_sim.scene import Scene
from wisecam_sim.video_view import VideoView
from wisecam_sim.walks import generate_walks


def test_a_seed_fixes_every_pixel():
    first, again, other = (
        Scene(Lens.from_view(96, 72, 1.0), people=2, seed=seed).expose(1.0, HOME) for seed in (3, 3, 4)
    )
    assert np.array_equal(first.picture, again.picture)
    assert first.people == again.people != other.people


def test_a_figure_is_drawn_where_perspective_puts_it():
    gaze = 0.3, -0.2
    picture, people = yard(walk((0, 7, 1), (1, 7, 1)), noise=0).expose(0.0, gaze)
    pan, tilt = LENS.to_angles(gaze, *box_middle(people[0]))
    assert (pan, tilt) == pytest.approx((np.arctan2(1, 7), np.arctan2(0.87 - 2.8, np.hypot(7, 1))), abs=0.015)
    elsewhere = yard(walk((0, 7, -6), (1, 7, -6)), noise=0).expose(0.0, gaze).picture
    rows, columns = np.nonzero(np.abs(picture.astype(int) - elsewhere).max(axis=2) > 45)
    assert (columns.min(), rows.min(), np.ptp(columns), np.ptp(rows)) == pytest.approx(people[0], abs=4)


def test_walks_have_a_human_pace_and_pauses():
    walks = generate_walks(np.random.default_rng(0), np.tile((4.0, 8.0), (200, 1)), 30)
    speeds = np.hypot(*np.diff(walks, axis=1).T) / 0.1
    assert 0.8 < np.median(speeds) < 1.3
    assert 0.04 < (speeds < 0.2).mean() < 0.3
    assert speeds.max() < 3.5


def test_the_box_world_shows_a_turn_only_after_the_whole_delay():
    world = BoxWorld(1, 5.0, np.random.default_rng(0))
    world.begin(np.arange(1), [Episode(STEPPER, np.tile((8.0, 0.0, -2.0), (50, 1)), box_noise=0, miss_chance=0)])
    pans = []
    for _ in range(12):
        world.advance(np.array([[0.2, world.goal[0, 1]]]))
        sightings = world.look()
        pans.append(sightings.gaze[0, 0])
        assert sightings.target[0, 0] == pytest.approx(0, abs=0.003)
    assert pans[6] == pytest.approx(0, abs=1e-9)
    assert pans[7] > 0.01


def flawed(count, **flaws):
    world, standing = BoxWorld(count, 99.0, np.random.default_rng(0)), np.tile((8.0, 0.0, 0.0), (990, 1))
    episode = Episode(STEPPER, standing, box_noise=0, miss_chance=0, flaws=Flaws(**flaws))
    world.begin(np.arange(count), [episode] * count)
    return world


def test_a_flawed_head_tilts_slower_starts_unevenly_and_has_play_that_it_does_not_report():
    slow, uneven, loose = flawed(1, tilt_speed=0.5), flawed(500, delay_spread=0.1), flawed(1, backlash=0.02)
    for _ in range(8):
        for world in (slow, uneven):
            world.advance(np.ones_like(world.goal))
    assert slow.velocity[0] == pytest.approx([STEPPER.speed, STEPPER.speed / 2])
    lateness = (slow.gaze[0, 0] - uneven.gaze[:, 0]) / STEPPER.speed
    assert np.quantile(lateness, [0, 0.5, 1]) == pytest.approx([0, 0.1, 0.2], abs=0.012)
    for _ in range(20):
        loose.advance(np.array([[0.2, 0.0]]))
    assert (loose.look().gaze[0, 0], loose.look().target[0, 0]) == pytest.approx((0.2, 0.01), abs=0.002)


def test_a_flawed_tracker_misses_the_person_in_runs():
    world = flawed(100, gaps=0.2)
    seen = np.array([(world.advance(world.goal), world.look().seen)[1] for _ in range(300)])
    assert 0.05 < 1 - seen.mean() < 0.1 and (~seen[1:] & ~seen[:-1]).sum() > 0.6 * (~seen).sum()


def test_people_with_habits_leave_where_others_did():
    def apart(habit):
        sites = generate_sites(np.random.default_rng(0), np.tile((5.0, 9.0), (10, 1)), np.full(10, 15), habit)
        ways = np.array([[np.hstack([walk[0], walk[-1]]) for walk in walks] for walks in sites])
        return np.median(np.sort(np.linalg.norm(ways[:, None] - ways[:, :, None], axis=-1))[..., 1])

    assert apart(1.0) < 0.4 * apart(0.0)


def test_a_virtual_camera_inside_a_video_maps_boxes_both_ways(tmp_path):
    write_video(tmp_path / "v.mp4", yard(), seconds=0.3)
    truth, gaze = (200.0, 150.0, 30.0, 80.0), (0.1, -0.05)
    view = VideoView(tmp_path / "v.mp4", Lens.from_view(320, 240, 0.6), LENS.view[0], {2: {7: truth}})
    assert view.to_video(view.expose(0.1, gaze).people[7], gaze) == pytest.approx(truth, abs=0.3)
    assert view.expose(0.3, gaze) is None
