"""Damaged and slow videos."""

import av
import numpy as np
import pytest

from scenarios import HOME, Onlooker, walk, yard
from wisecam_core.geometry import overlap
from wisecam_sim.video_view import recorded_frames


@pytest.mark.parametrize("damaged", [range(13, 15), range(8, 22), range(3)], ids=["spot", "key frames", "start"])
def test_a_video_is_played_past_damage_and_its_frames_keep_their_numbers(tmp_path, caplog, damaged):
    with av.open(str(path := tmp_path / "v.mp4"), "w") as file:
        video = file.add_stream("libx264", rate=10, options={"g": "10", "bf": "0", "sc_threshold": "0"})
        video.width, video.height = 64, 48
        for number in range(40):
            file.mux(video.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), 6 * number, np.uint8), "bgr24")))
        file.mux(video.encode(None))
    content, sound = bytearray(path.read_bytes()), [picture.mean() for _, picture in recorded_frames(path)]
    assert len(set(sound)) == 40 and not caplog.text
    with av.open(str(path)) as file:
        for packet in list(file.demux())[damaged.start : damaged.stop]:
            content[packet.pos : packet.pos + packet.size] = b"\xff" * packet.size
    path.write_bytes(content)
    levels = [picture.mean() for _, picture in recorded_frames(path)]
    assert levels[30:] == sound[30:] and "is damaged" in caplog.text


@pytest.mark.parametrize("fps", [1, 2, 3])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_walker_is_followed_at_a_few_frames_a_second(fps, seed):
    scene = yard(walk((0, 9, -7), (3, 9, -7), (16, 8, 3.5), (24, 9, -3)), seed=seed)
    eyes, held = Onlooker(), []
    for stamp in np.arange(0, 24, 1 / fps).tolist():
        picture, people = scene.expose(stamp, HOME)
        sighting = eyes.see(picture, stamp).sighting
        held += [bool(sighting) and overlap(sighting.box, people[0]) > 0.3] * (stamp > 11)
    assert np.mean(held) > 0.85
