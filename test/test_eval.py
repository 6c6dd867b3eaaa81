import json

import numpy as np
import pytest

from scenarios import walk, write_video, yard
from wisecam_bringup.cli import main
from wisecam_core import WiseCamError
from wisecam_eval.steering import score
from wisecam_eval.walk_file import read_people, read_walks
from wisecam_sim.box_world import Episode
from wisecam_sim.rigs import SERVO

PLAIN = "t,track,x,y\n0,a,0.5,1\n2.5,a,3,1\n5,a,5.5,1\n"


def saved(tmp_path, text):
    (tmp_path / "walks.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / "walks.csv"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "\t"),
        'My yard\n\n Y , X ,ID,Time,note\n1,5.5,a,5,\n,,,,\n1,0.5,a,0,"in, at the gate"\n1,3,a,2.5,\n',
        't,track,x,y,note\n0,a,0.5,1,"late\n2.5,a,3,1,\n5,a,5.5,1,\n',
        't,track,x,y,note\n0,a,0.5,1,"late\n5,a,5.5,1,tall"\n',
        'note,t,track,x,y,more\n"two\nlines",0,a,0.5,1,"and\n\nthree"\n"a\u2028b",5,a,5.5,1,\n',
        "t (ms),track,x [cm],y_cm\n1000,7,50,100\n6000,7,550,100\n",
    ],
)
def test_walk_files_as_people_save_them(tmp_path, text):
    (found,) = read_walks(saved(tmp_path, text))
    assert found == pytest.approx(walk((0, 0.5, 1), (5, 5.5, 1)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,2,3\n", "header line with the columns"),
        (PLAIN + "6,a,n/a,1\n", "line 5: x is 'n/a'"),
        (PLAIN + "#N/A,a,6,1\n", "line 5: t is '#N/A'"),
        (PLAIN + "6,a,6,5,1\n", "line 5: 5 values under 4 headings"),
        (PLAIN + "5,a,9,9\n", "line 5: track a is in two places"),
        (PLAIN.replace("x", "x (px)"), "unit of x is 'px'"),
        (PLAIN.replace("5.5", "550"), "metres"),
        ("t,track,x,y\n0,a,0,0\n1,a,1,1\n", "no track that lasts"),
        (PLAIN + '6,"a,6,1\n7,a,7,1\n', "line 5: a quote is not closed"),
        pytest.param(PLAIN + "6,a,6," + "1" * 200_000, "line 5: field larger", id="huge cell"),
        (PLAIN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_faults_in_walk_files_are_named(tmp_path, text, message):
    with pytest.raises(WiseCamError, match=message):
        read_walks(saved(tmp_path, text))


def test_a_still_camera_loses_a_passer_by_when_geometry_says():
    path = np.column_stack([walk((0, 10, 0), (20, 10, 20)), np.zeros(201)])
    scores = score([Episode(SERVO, path)], "still", {})
    leaves = 10 * np.tan(SERVO.hfov / 2)
    assert (scores.losses[0], scores.joules[0]) == (1, 0)
    assert scores.framed[0] == pytest.approx(leaves - 0.2, abs=0.25)
    assert scores.duration[0] == pytest.approx(leaves + 1, abs=0.25)


def evaluate(tmp_path, *arguments):
    assert main(["eval", *map(str, arguments), "--walkers=2", "--seconds=10", "--html", str(tmp_path / "r.html")]) == 0
    return json.loads((tmp_path / "r.json").read_text()), (tmp_path / "r.html").read_text()


def assert_ppo_converges(convergence):
    gradient, ppo, aggregated, still = (
        {name: figure["mean"] for name, figure in convergence[method].items()}
        for method in ("policy gradient", "PPO", "PPO with aggregation", "never moves")
    )
    assert ppo["first_return"] == gradient["first_return"]  # the same untrained actor, on the same walkers
    # Every walk begins in mid-picture, so the return of an actor that learns nothing falls, by 1.4 here.
    assert ppo["last_return"] > ppo["first_return"] + 0.5
    assert ppo["last_return"] > gradient["last_return"] > still["last_return"]
    assert aggregated["return"] > ppo["return"] > gradient["return"] > still["return"]
    # Standing still passes the paper's test at once with nine walkers, and never, in 160 decisions, with the tenth.
    assert still["decisions_to_ten_in_view"] == pytest.approx((9 * 10 + 160) / 10)


def test_every_experiment_reaches_one_self_contained_page(tmp_path):
    names = [
        "tradeoff",
        "visits",
        "room",
        "outdoor",
        "boundary",
        "scenes",
        "detectors",
        "convergence",
        "speed_servo",
        "vision",
    ]
    data, page = evaluate(tmp_path, *names, "--jobs=1")
    assert list(data) == names
    assert_ppo_converges(data["convergence"])
    visit = data["visits"]["stepper"]["wisecam"]
    assert visit["following"] + visit["searching"] + visit["going home"] == pytest.approx(visit["joules"])
    assert min(visit["following"], visit["going home"]) > 0 and visit["framed"] > 0.9
    assert data["speed_servo"]["bottle"]["angle_error_deg"] < 10
    assert data["room"]["stepper"]["still"]["watt_hours_a_day"] == pytest.approx(52.8)
    assert data["room"]["servo"]["target"]["joules_per_min"] > 5 * data["room"]["servo"]["wisecam"]["joules_per_min"]
    assert page.count("<img") == page.count('src="data:image/png') == 10
    assert "http" not in page.replace("base64", " ").split("<img")[0]


def test_adapting_is_scored_on_other_people_and_an_unproven_actor_changes_nothing(tmp_path):
    rows = [f"{t},{track},{t + track},{track % 2},{'ab'[track // 2]}" for track in range(4) for t in (0, 5)]
    file = saved(tmp_path, "\n".join(["t,track,x,y,person", *rows]))
    assert [len(walks) for walks in read_people(file)] == [2, 2]
    data, _ = evaluate(tmp_path, "adapt", "--walks", file, "--steps=1000", "--jobs=1")
    assert data["after"] == pytest.approx(data["before"], rel=1e-4)  # exported anew, it rounds a little differently
    assert data["after"]["framed"] > 0.9 and data["after"]["joules_per_min"] > 0
    assert "held out so far" in data["adapt"]["trials"][0]


def test_users_own_walks_and_videos_and_their_names_stay_text(tmp_path):
    (folder := tmp_path / "<b>[red]clip").mkdir()
    (folder / "gt.txt").write_text("\n".join(write_video(folder / "video.mp4", yard(walk((0, 8, -1), (4, 8, 3))), 4)))
    data, page = evaluate(
        tmp_path, "tradeoff", "acquisition", "--walks", saved(tmp_path, PLAIN), "--video", folder, "--jobs=2"
    )
    assert data["acquisition"][str(folder)]["1"] < 1
    assert data["tradeoff"]["servo"]["target"][0]["framed"] == 1
    assert "&lt;b&gt;[red]clip" in page and "<b>" not in page
