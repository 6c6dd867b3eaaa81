"""The log of visits and their clips: what survives, what is deleted, and what HTTP tells of them."""

import os
import shutil
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visitors import JPEG, ClipRecorder, fetch, record
from wisecam_core import WiseCamError
from wisecam_home.visits import clipper
from wisecam_home.visits import log as log_module
from wisecam_home.visits.archive import Archive
from wisecam_home.visits.files import Visit, name_for
from wisecam_home.visits.log import NAME, VisitLog
from wisecam_home.visits.stream_copy import StreamCopy
from wisecam_home.visits.video_file import duration_of
from wisecam_home.watch import Report
from wisecam_tracker.visit_report import VisitReporter
from wisecam_viz.daily_use import DailyUse
from wisecam_viz.server import PageServer
from wisecam_viz.settings import ViewerSettings

NOON = time.mktime((2026, 3, 10, 12, 0, 0, 0, 0, -1))
BLACK = np.zeros((48, 64, 3), np.uint8)


def caught_up(folder):
    (log := VisitLog(folder)).catch_up(threading.Event())
    return log


@pytest.mark.parametrize(
    "harm", [os.unlink, lambda file: file.write_bytes(b"junk" * 999), lambda file: os.truncate(file, 5000)]
)
def test_a_log_that_is_lost_or_damaged_is_made_again_from_the_files(tmp_path, harm):
    before = record(tmp_path, NOON, NOON + 60, camera="<b>'; DROP TABLE visits").between()
    assert [(one.start, one.end, one.moves, one.joules) for one in before] == [
        (NOON + 60, NOON + 61, 2, 1.5),
        (NOON, NOON + 1, 2, 1.5),
    ]
    harm(tmp_path / NAME)
    assert caught_up(tmp_path).between() == before


def test_a_log_of_a_later_version_is_refused_and_left_alone(tmp_path):
    record(tmp_path, NOON)
    with closing(sqlite3.connect(tmp_path / NAME)) as link:
        link.execute("PRAGMA user_version = 2")
    content = (tmp_path / NAME).read_bytes()
    with pytest.raises(WiseCamError, match="later version"):
        caught_up(tmp_path)
    assert (tmp_path / NAME).read_bytes() == content


def test_what_was_done_to_the_files_by_hand_is_taken_in(tmp_path):
    gone, clipless, unrecorded = record(tmp_path, NOON, NOON + 60, NOON + 120).between()
    gone.delete(tmp_path)
    (tmp_path / clipless.clips[0]).unlink()
    (tmp_path / unrecorded.record).write_text("{")
    shutil.copy(tmp_path / unrecorded.clips[0], tmp_path / f"{unrecorded.name} (copy).mp4")
    found = {one.name: (one.start, len(one.clips)) for one in caught_up(tmp_path).between()}
    assert found == {clipless.name: (NOON + 60, 0), unrecorded.name: (NOON, 1), f"{unrecorded.name} (copy)": (NOON, 1)}


def test_visits_go_by_age_only_if_that_is_asked_for_and_other_files_never(tmp_path):
    now = time.time() // 1
    (mine := tmp_path / "wisecam_visit_2001-01-01_00-00-00_000.mp4").write_bytes(b"edited")
    assert len(record(tmp_path, now - 3 * 86400, now - 1.5 * 86400, now - 100).between()) == 4
    log = record(tmp_path, days=2)
    assert [round((now - one.start) / 86400, 1) for one in log.between()][:-1] == [0, 1.5]
    assert mine.exists() and len(list(tmp_path.iterdir())) == 2 + 2 * 3


def test_the_cap_takes_the_oldest_however_many_there_are(tmp_path):
    for number in range(1, 1301):
        visit = Visit(id=number, start=NOON + number, end=NOON + number, name=name_for(NOON + number))
        (tmp_path / visit.record).write_text(visit.model_dump_json().ljust(1000))
    assert [one.id for one in record(tmp_path, cap_bytes=10_500).between()] == list(range(1300, 1290, -1))


def test_the_cap_spares_the_last_visit_of_a_clock_that_is_behind_a_renamed_one_and_counts_none_that_left(tmp_path):
    newer, older = record(tmp_path, NOON, NOON + 60).between()
    shutil.copy(tmp_path / older.clips[0], kept := tmp_path / f"{older.name} for the police.mp4")
    recorder = ClipRecorder(tmp_path, cap_bytes=round(2.5 * newer.size))
    recorder.archive.log.catch_up(threading.Event())
    newer.delete(tmp_path)
    for frame in range(11):
        recorder.add(BLACK, NOON - 999 + frame / 10, 5)
    recorder.close()
    assert (tmp_path / older.record).exists()
    log = record(tmp_path, NOON - 2000, cap_bytes=round(1.5 * newer.size))
    assert [one.start for one in log.between() if one.ours] == [NOON - 2000] and kept.exists()


def test_a_log_that_another_program_holds_or_makes_anew_costs_no_visit(tmp_path, monkeypatch):
    monkeypatch.setattr(log_module, "_BUSY_FOR", 0.01)
    record(tmp_path, NOON)
    (recorder := ClipRecorder(tmp_path)).archive.tidy(threading.Event())
    with closing(sqlite3.connect(tmp_path / NAME)) as other:
        other.execute("BEGIN EXCLUSIVE")
        for frame in range(12):
            recorder.add(BLACK, NOON + 60 + frame / 10, 5 * (frame < 11))
    recorder.close()
    before = recorder.archive.log.between()
    assert [(one.end - one.start, len(one.clips)) for one in before] == [(1, 1)] * 2
    (tmp_path / NAME).unlink()
    assert not VisitLog(tmp_path).between()
    recorder.close()
    assert recorder.archive.log.between() == before


def test_a_disk_that_has_gone_is_named_and_nothing_is_written_underneath_it(small_disk):
    (archive := Archive(small_disk / "clips", "yard")).make_folder()
    subprocess.run(["mount", "-t", "tmpfs", "none", small_disk], check=True)  # to the folder, another disk
    archive.note(Report(1, NOON, NOON))
    written = list(small_disk.iterdir())
    subprocess.run(["umount", small_disk], check=True)
    assert (archive.fault.strerror, written) == ("its disk is gone", [])
    archive.note(Report(2, NOON + 9, NOON + 9, snapshot=JPEG))
    assert archive.fault is None and [one.id for one in archive.log.between()] == [2]


def test_a_long_visit_is_one_entry_whose_parts_lack_no_frame(tmp_path, monkeypatch):
    monkeypatch.setattr(clipper, "_LONGEST", 2.0)
    (visit,) = record(tmp_path, NOON, seconds=5).between()
    counts = []
    for name in visit.clips:
        with av.open(tmp_path / name) as clip:
            counts.append(len(list(clip.decode())))
    assert counts == [21, 21, 9] and visit.size == sum(file.stat().st_size for file in tmp_path.glob("wisecam*"))


def test_a_recorder_that_restarts_in_mid_visit_goes_on_with_the_next_part(tmp_path, caplog):
    for first in (0, 30):
        recorder = ClipRecorder(tmp_path)
        for frame in range(first, first + 20):
            recorder.archive.note(Report(7, NOON, NOON + frame / 10))
            recorder.clipper.add(BLACK, NOON + frame / 10)
        recorder.clipper.close()
    (visit,) = recorder.archive.log.between()
    assert [name.removeprefix(visit.name) for name in visit.clips] == [".mp4", "_part2.mp4"] and not caplog.text
    assert all(duration_of(tmp_path / name) == pytest.approx(2, abs=0.15) for name in visit.clips)


def test_a_visit_that_is_deleted_while_it_lasts_stays_deleted(tmp_path):
    recorder = ClipRecorder(tmp_path)
    for frame in range(100):
        recorder.add(BLACK, NOON + frame / 10, 7)
        if frame == 20:
            recorder.archive.log.delete(recorder.archive.log.between())
    recorder.close()
    assert [file.name for file in tmp_path.iterdir()] == [NAME] and not recorder.archive.log.between()


def test_a_folder_that_is_moved_away_is_made_anew(tmp_path, caplog):
    recorder = ClipRecorder(tmp_path / "clips")
    for frame in range(30):
        recorder.add(BLACK, NOON + frame / 10, 1 + frame // 20)
        if frame == 10:
            (tmp_path / "clips").rename(tmp_path / "kept")
    recorder.close()
    assert [[one.id for one in caught_up(tmp_path / name).between()] for name in ("kept", "clips")] == [[1], [2]]


@pytest.fixture(scope="module", params=["libx264", "libx265"])
def packets(request, tmp_path_factory):
    """Six seconds at 10 frames a second, with a key frame every two. Each frame's level is four times its number."""
    path = tmp_path_factory.mktemp("stream") / "camera.ts"
    options = {"g": "20", "keyint_min": "20", "sc_threshold": "0", "tune": "zerolatency", "preset": "ultrafast"}
    with av.open(path, "w") as out:
        video = out.add_stream(request.param, rate=10, options=options | {"x265-params": "log-level=none:pools=none"})
        video.width, video.height = 128, 96
        for number in range(60):
            out.mux(video.encode(av.VideoFrame.from_ndarray(np.full((96, 128, 3), 4 * number, np.uint8), "bgr24")))
        out.mux(video.encode(None))
    with av.open(path) as stream:
        yield stream.streams.video[0], [packet for packet in stream.demux(video=0) if packet.size]


def frames_of(path):
    with av.open(path) as clip:
        return [
            (round(frame.to_ndarray(format="bgr24").mean() / 4), frame.time, frame.rotation)
            for frame in clip.decode(video=0)
        ]


def test_a_copied_clip_begins_at_the_key_frame_before_its_lead_and_the_next_shares_it(tmp_path, packets):
    archive, (video, stream) = Archive(tmp_path, "yard"), packets
    copier = clipper.Clipper(archive, lambda path: StreamCopy(path, video, sound=False, upside_down=True), before=1.5)
    for number, packet in enumerate(stream):
        if number in (38, 50):
            archive.note(Report(number, NOON + number, NOON + number, snapshot=JPEG))
        copier.add(packet, number / 10, packet.is_keyframe)
    copier.close()
    second, first = (frames_of(tmp_path / visit.clips[0]) for visit in archive.log.between())
    assert (first[0][0], first[-1][0], second[0][0], second[-1][0]) == pytest.approx((20, 49, 20, 59), abs=1)
    assert (len(first), len(second), abs(first[0][2])) == (30, 40, 180)


@given(st.dictionaries(st.integers(0, 59), st.none() | st.integers(0, 2**32), max_size=4))
def test_a_copy_plays_whole_whatever_the_cameras_stamps_do(tmp_path_factory, packets, faults):
    video, stream = packets
    with closing(StreamCopy(path := tmp_path_factory.getbasetemp() / "copy.mp4", video, False, False)) as copy:
        for number, packet in enumerate(stream):
            sent = av.Packet(bytes(packet))
            sent.is_keyframe, sent.time_base = packet.is_keyframe, Fraction(1, 90000)
            sent.pts = sent.dts = faults.get(number, 9000 * number)
            copy.add(sent, 0.0)
    times = [time for _, time, _ in frames_of(path)]
    assert len(times) == 60 and times == sorted(set(times)) and times[-1] < 6 + 15 * len(faults)


def test_the_best_snapshot_is_of_a_large_whole_person_at_rest_and_the_cost_is_the_visits_own():
    reporter, due = VisitReporter(), []
    sightings = [(100, 40, 0.0), (0, 150, 0.0), (100, 100, 0.0), (100, 140, 0.1), (100, 60, 0.1)]
    for number, (left, height, pan) in enumerate([*sightings, (0, 0, 0.1)]):
        box, visit = (left, 50, height / 3, height), 9 * bool(height)
        points = SimpleNamespace(
            visit=visit,
            seen=bool(height),
            box=box,
            gaze=(pan, 0),
            centroid=(pan, 0),
            confidence=0.9,
            picture_size=(640, 480),
        )
        head = SimpleNamespace(moves=(10 + number) % 13, joules=(10.0 + number) % 13)  # the driver starts afresh once
        due += reporter.update(100 + number / 2, points, head, image=number)
    assert [(one.id, one.start, one.end, one.best, one.moves, one.joules, one.over) for one in due[-1:]] == [
        (9, 100, 102, 2, 4, 4.0, True)
    ]


def test_a_days_use_is_the_idle_power_and_the_last_days_turning():
    use = DailyUse()
    for minute in range(3000):
        use.note(minute % 1000 * (60.0 if minute < 1000 else 6.0), 60.0 * minute)
    assert use.wh(3.0, 4.5, 60.0 * 2999) == pytest.approx({"camera": 72, "host": 108, "turning": 2.4}, rel=0.01)


@pytest.fixture
def serve():
    servers = []

    def serve(folder):
        servers.append(PageServer(ViewerSettings(page=True, port=0, clips=str(folder)), print, print))
        return servers[-1].url

    yield serve
    for server in servers:
        server.close()


def test_yesterday_is_found_among_hundreds(tmp_path, serve):
    for number in range(300):
        start = NOON + 900 * number
        Visit(id=round(1000 * start), start=start, end=start + 5, name=f"wisecam_visit_{number}").save(tmp_path)
    url = serve(tmp_path)
    every, day = (fetch(url, f"/api/visits{query}")[1] for query in ("", "?day=2026-03-11"))
    assert [one["start"] for one in every] == [NOON + 900 * number for number in range(299, -1, -1)]
    assert [one["start"] for one in day] == [NOON + 900 * number for number in range(143, 47, -1)]
    assert fetch(url, f"/api/visits?until={day[-1]['start']}&limit=2")[1] == every[252:254]
    for query in ("day=yesterday", "limit=0", "since=nan", "day=0001-01-01"):
        status, why = fetch(url, f"/api/visits?{query}")
        assert status == 400 and why.startswith(query[:3].encode())


def test_a_visit_is_served_and_deleted_under_the_pages_rules(tmp_path, serve, monkeypatch):
    monkeypatch.setenv("WISECAM_TOKEN", "a+b/c=long-enough")
    kept, visit = record(tmp_path, NOON, NOON + 60, camera="Двор").between()
    url, bearer = serve(tmp_path), {"Authorization": "Bearer a+b/c=long-enough"}
    told = fetch(url, "/api/visits?token=a+b/c=long-enough")[1][1]
    assert told == fetch(url, "/api/visits?token=a%2Bb%2Fc%3Dlong-enough")[1][1]
    assert (told["id"], told["start"], told["end"], told["camera"]) == (visit.id, NOON, NOON + 1, "Двор")
    assert fetch(url, told["snapshot"], **bearer) == (200, JPEG)
    assert fetch(url, told["clip"], Range="bytes=4-7", **bearer) == (206, b"ftyp")
    place = f"/api/visits/{visit.id}"
    for method, path in (
        ("GET", told["clip"]),
        ("GET", told["snapshot"]),
        ("DELETE", place),
        ("POST", "/api/controls"),
    ):
        assert (
            fetch(url, path, method)[0]
            == fetch(url, f"{path}?token=a b/c=long-enough".replace(" ", "%20"), method)[0]
            == 401
        )
        assert fetch(url, path, method, Origin="http://other.example", **bearer)[0] == 403
    assert [fetch(url, place, "DELETE", **bearer)[0] for _ in range(2)] == [204, 404]
    assert {file.stem for file in tmp_path.iterdir()} == {"visits", kept.name}


def test_a_read_only_folder_is_listed(tmp_path, small_disk, serve):
    record(small_disk, NOON)
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    (visit,) = fetch(url := serve(small_disk), "/api/visits")[1]
    assert fetch(url, visit["snapshot"]) == (200, JPEG)
    assert fetch(url, f"/api/visits/{visit['id']}", "DELETE") == (503, b"The visits: Read-only file system.")
