"""The subcommands of `wisecam`. Each imports what it needs only when it runs."""

import argparse
import math
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from wisecam_bringup.config.loading import load, plan_cameras, store_folder
from wisecam_bringup.config.programs import PROFILES
from wisecam_bringup.runtime.exit_codes import INTERRUPTED
from wisecam_bringup.runtime.interrupts import ending_at_once
from wisecam_core import WiseCamError
from wisecam_core.secrets import PASSWORD_VARIABLE
from wisecam_detector.weights import fetch_with_bar
from wisecam_policy.saved_controls import mark_start
from wisecam_ros.network import NETWORK_VARIABLE, expect_lost_packets, uses_network
from wisecam_ros.share import share_folder
from wisecam_training import check_train_extra


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    """Its `command` is to be called with it."""
    parser = argparse.ArgumentParser(prog="wisecam", description="Keeps one moving person in a pan-tilt camera's view.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for add in (_add_run, _add_replay, _add_discover, _add_calibrate, _add_eval, _add_train, _add_learned, _add_fetch):
        add(commands.add_parser)
    return parser.parse_args(arguments)


def _add_settings(parser: argparse.ArgumentParser, with_sim: bool = True) -> None:
    add = parser.add_argument
    if with_sim:
        add("--sim", action="store_true", help="run the real driver against an emulated device and the virtual camera")
    add("--config", type=Path, metavar="FILE", help="a YAML file of parameters that replace the profile's")
    add("--set", action="append", default=[], metavar="NODE.NAME=VALUE", help="one parameter; repeatable")


def _add_run(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser("run", help="follow people, with all nodes in one process")
    parser.set_defaults(command=_run)
    add = parser.add_argument
    add("profile", choices=PROFILES)
    _add_settings(parser)
    add("--video", default="", metavar="FILE", help="turn a virtual camera inside this recording")
    add("--duration", type=_positive(float), metavar="S", help="stop after this many seconds")
    add("--record", metavar="DIR", help="record a bag; if DIR exists, a new dated bag inside it")
    add("--summary", type=Path, metavar="FILE", help="write the closing summary as JSON")
    add("--track", type=Path, metavar="FILE", help="write the target's box for each frame, in MOT format")
    add("--namespace", type=_namespace, default="", help="a namespace for all nodes and topics")
    add("--nodes", default="", metavar="A,B", help="run only these nodes here, such as camera,driver")
    add("--network", action="store_true", help="let other hosts see and steer the camera")


def _run(given: argparse.Namespace) -> None:
    changes = [*given.set, f"recorder.bag={given.record}"] if given.record else given.set
    changes = [*changes, "camera.skips_frames=false"] if given.track else changes
    cameras = plan_cameras(given.profile, given.sim, given.video, given.config, changes, given.nodes, given.namespace)
    _keep_apart([given.config, given.video and Path(given.video)], [given.summary, given.track])
    if given.network:
        os.environ[NETWORK_VARIABLE] = "1"
    if given.record and not any(node.node == "recorder" for plans in cameras.values() for node in plans):
        raise WiseCamError("--record needs the recorder among --nodes")
    if given.nodes:
        expect_lost_packets()
    if given.nodes and not uses_network():
        print("wisecam: without --network, the other nodes must run on this host too", file=sys.stderr)
    with ending_at_once(INTERRUPTED):
        from wisecam_bringup.cli.run import run

    mark_start()
    run(cameras, given.namespace, given.duration, given.summary, given.track)


def _add_replay(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser("replay", help="run a bag through today's detector, tracker and policy, with no motor")
    parser.set_defaults(command=_replay)
    add = parser.add_argument
    add("bag", type=Path)
    _add_settings(parser, with_sim=False)
    add("--rate", type=_positive(float), default=math.inf, help="multiple of real time (as fast as it goes)")
    add("--export", type=Path, metavar="FILE", help="write an annotated MP4")
    add("--commands", type=Path, metavar="FILE", help="write every decision as CSV")


def _replay(given: argparse.Namespace) -> None:
    with ending_at_once(INTERRUPTED):
        from wisecam_bringup.cli.replay import replay

    _keep_apart(
        [given.config, given.bag, *given.bag.glob("*.mcap"), *given.bag.glob("*.db3")], [given.export, given.commands]
    )
    replay(given.bag, given.config, given.set, given.rate, given.export, given.commands)


def _add_discover(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser("discover", help="ask the local network for ONVIF cameras")
    parser.set_defaults(command=_discover)
    add = parser.add_argument
    add("hosts", nargs="*", metavar="HOST", help="describe these cameras, and do not look for others")
    add("--user", metavar="NAME", help="log in to each camera, and list its model, channels, streams and moves")
    add("--password-file", default="", metavar="FILE", help=f"holds the password; else that is in {PASSWORD_VARIABLE}")
    add("--interface", default="", metavar="ADDRESS", help="this machine's address on the network to ask")
    add("--seconds", type=_positive(float), default=3.0, metavar="S", help="how long to listen (3)")


def _discover(given: argparse.Namespace) -> None:
    with ending_at_once(INTERRUPTED):
        from wisecam_bringup.cli.discover import list_cameras

    list_cameras(given.hosts, given.user, given.password_file, given.seconds, given.interface)


def _add_calibrate(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser("calibrate", help="measure a camera and its head from the picture, and write a config file")
    parser.set_defaults(command=_calibrate)
    add = parser.add_argument
    add("profile", choices=[name for name in PROFILES if name != "sim"])
    _add_settings(parser)
    add("--out", type=Path, default=Path("wisecam.yaml"), metavar="FILE", help="the file to write (%(default)s)")
    add("--force", action="store_true", help="replace that file if it exists")
    add("--no-jog", action="store_true", help="servo: ask nothing, and keep the travel within the given pulses")


def _calibrate(given: argparse.Namespace) -> None:
    with ending_at_once(INTERRUPTED):
        from wisecam_bringup.cli.calibrate import calibrate

    for number in (signal.SIGTERM, signal.SIGHUP):  # so that the head is stopped on the way out
        signal.signal(number, signal.default_int_handler)
    try:
        config = load(given.profile, given.sim, config=given.config, changes=given.set)
        calibrate(config, given.out, given.force, None if given.no_jog else input)
    except EOFError:
        raise WiseCamError("the answers ended early; run it in a terminal, or add --no-jog") from None


def _add_eval(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser("eval", help="run experiments in simulation and write a report")
    parser.set_defaults(command=_eval)
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="EXPERIMENT",
        help="tradeoff, visits, room, outdoor, boundary, scenes, detectors, acquisition, vision, recognition, "
        "convergence, adapt, speed_servo, cost",
    )
    add("--walks", type=Path, metavar="FILE", help="your own trajectories: CSV with t, track, x, y")
    add("--video", type=Path, nargs="+", default=[], metavar="DIR", help="folders with video.mp4 and a MOT gt.txt")
    add("--html", type=Path, default=Path("wisecam-report.html"), metavar="FILE", help="the report (%(default)s)")
    add("--json", type=Path, metavar="FILE", help="its figures (beside the report)")
    add("--plots", type=Path, metavar="DIR", help="also save each plot in this folder")
    add("--walkers", type=_positive(int), default=50, metavar="N", help="how many walks; all sizes follow it (50)")
    add("--seconds", type=_positive(float), default=100.0, metavar="S", help="how long a walk is (100)")
    add("--rig", choices=("servo", "stepper", "outdoor"), default="servo", help="adapt: the camera (servo)")
    add("--cameras", type=_positive(int), default=8, metavar="N", help="cost: how many to run at once (8)")
    add("--steps", type=_positive(int), default=5_000_000, metavar="N", help="adapt: frames to train for (5 million)")
    add("--set", action="append", default=[], metavar="NODE.NAME=VALUE", help="a parameter of the detector or tracker")
    add("--seed", type=_positive(int), default=1)
    add("--jobs", type=_positive(int), default=len(os.sched_getaffinity(0)), metavar="N", help="processes (all cores)")


def _eval(given: argparse.Namespace) -> None:
    with ending_at_once(INTERRUPTED):
        from wisecam_eval.experiments import choose, evaluate
        from wisecam_eval.study import Study

    if given.seconds < 10:
        raise WiseCamError("--seconds must be at least 10")
    figures = given.json or given.html.with_suffix(".json")
    _keep_apart([given.walks], [given.html, figures])
    config = load("sim", changes=given.set)
    if stray := [change for change in given.set if not change.lower().startswith(("detector.", "tracker."))]:
        raise WiseCamError(f"--set {stray[0]}: experiments take only the detector's and the tracker's parameters")
    sizes = given.walkers, given.seconds, given.seed, given.jobs
    study = Study(
        *sizes, given.walks, tuple(given.video), given.rig, given.steps, given.cameras, config.detector, config.tracker
    )
    evaluate(choose(given.names, study), study, given.html, figures, given.plots)


def _add_train(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser("train", help="train an actor on generated walks, or refine one on the walks in bags")
    parser.set_defaults(command=_train)
    add = parser.add_argument
    add("kind", nargs="?", choices=("wisecam", "paper"), default="wisecam")
    add("--out", type=Path, default=Path("runs"), metavar="DIR", help="for models, checkpoint and curves (runs)")
    add("--steps", type=_positive(int), metavar="N", help="frames to train for (as many as the shipped actor had)")
    add("--seed", type=_positive(int), default=1)
    add("--resume", action="store_true", help="go on from the checkpoint in DIR")
    add("--bags", type=Path, nargs="+", metavar="BAG", help="refine the wisecam actor on these bags of one camera")
    add("--model", default="", metavar="FILE", help="with --bags: the actor to start from (the shipped one)")


def _train(given: argparse.Namespace) -> None:
    if (given.bags and (given.resume or given.kind != "wisecam")) or (given.model and not given.bags):
        raise WiseCamError("--bags refines a wisecam actor in one go, and --model is only for that")
    check_train_extra()
    with ending_at_once(INTERRUPTED):
        from wisecam_training.learner.bags import refine_from_bags
        from wisecam_training.run import train

    if not given.bags:
        train(given.kind, given.out, given.steps, given.seed, given.resume)
    elif not refine_from_bags(given.bags, share_folder(), given.model, given.out, given.steps, given.seed):
        return
    print(f"To use it: --set policy.controller={given.kind} --set policy.model={given.out}/{given.kind}_actor.onnx")


def _add_learned(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser("learned", help="list the paths and people that cameras have learned, or forget them")
    parser.set_defaults(command=_learned)
    add = parser.add_argument
    add("action", nargs="?", choices=("list", "forget"), default="list")
    add("person", nargs="?", type=_positive(int), help="forget only this person")
    _add_settings(parser, with_sim=False)
    add("--namespace", type=_namespace, default="", help="the camera's namespace")


def _learned(given: argparse.Namespace) -> None:
    with ending_at_once(INTERRUPTED):
        from wisecam_bringup.cli.store import forget, show

    folder = store_folder(given.config, given.set, given.namespace)
    if given.action == "forget":
        forget(folder, given.namespace.strip("/"), given.person)
    else:
        show(folder, given.namespace.strip("/"))


def _add_fetch(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    add_parser("fetch", help="fetch the person network now, and not on first use").set_defaults(command=_fetch)


def _fetch(given: argparse.Namespace) -> None:
    print(f"The person network is {fetch_with_bar()}")


def _keep_apart(inputs: list[Path | None], outputs: list[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise WiseCamError(f"{path} is named twice, and writing it would destroy the other")
        taken.add(path.resolve())


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"{text} is not above 0")
        return value

    return number


def _namespace(text: str) -> str:
    if text and not re.fullmatch(r"/?([A-Za-z_]\w*(/|$))*", text, re.ASCII):
        raise argparse.ArgumentTypeError("use letters, digits and underscores, and begin with a letter")
    return text
