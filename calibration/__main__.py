"""Fit fast physics to exact physics, or check it. A failed check sets the exit status."""

import argparse
import math
import sys
from collections.abc import Iterable

from calibration.gate import Check, gate
from calibration.trials import Purpose, Scene, play_on_all_cores
from flywill.storage.run import Run
from flywill.worlds.fast import FAST
from flywill.worlds.interface import SAMPLES_PER_DECISION

_STAGES = ["gait", "obstacles"]
_FIT_TRIALS, _JITTER_TRIALS = 60, 24
_GATE_TRIALS = {
    Scene.OPEN_FLOOR: 104,
    Scene.CROWD: 60,
    Scene.HEAD_ON: 30,
    Scene.STRUGGLE: 60,
    Scene.THICKET: 250,
    Scene.GRAZE: 100,
}


def fit(stages: list[str], steps: int, spread: float) -> None:
    from calibration.fit import STAGES, fit_jitter, search

    parameters = FAST._replace(steps_per_decision=steps, jitter=())
    for stage in map(STAGES.get, stages):
        exact = {s: play_on_all_cores(None, Purpose.FIT, _FIT_TRIALS, s) for s in stage.scenes}
        for found, cost in search(stage, parameters, exact, spread):
            print(f"{cost:.3f} {found}", flush=True)
        parameters = found
    exact_walks = play_on_all_cores(None, Purpose.FIT, _JITTER_TRIALS, Scene.OPEN_FLOOR)
    print(fit_jitter(parameters, exact_walks))


def report(checks: Iterable[Check]) -> None:
    all_passed = True
    print(f"{'':62}{'value':>9}{'exact':>9}{'least':>9}{'most':>9}")
    for check in checks:
        numbers = check.value, check.exact, check.low, check.high
        cells = "".join(
            f"{number:9.3f}" if math.isfinite(number) else " " * 9 for number in numbers
        )
        print(f"{check.name:62}{cells}{'' if check.passed else '  FAILED'}", flush=True)
        all_passed &= check.passed
    sys.exit(not all_passed)


parser = argparse.ArgumentParser("python -m calibration", description=__doc__)
commands = parser.add_subparsers(dest="command", required=True)
fitting = commands.add_parser("fit", help="Search, starting from the shipped parameters.")
fitting.add_argument(
    "--steps",
    type=int,
    choices=range(SAMPLES_PER_DECISION, 1001, SAMPLES_PER_DECISION),
    default=FAST.steps_per_decision,
    metavar="N",
    help="Physics steps in a decision: a multiple of 5.",
)
fitting.add_argument(
    "--stages", nargs="*", choices=_STAGES, default=_STAGES, help="The jitter is always fitted."
)
fitting.add_argument("--spread", type=float, default=0.2, help="First step, in logarithms.")
commands.add_parser("gate", help="Compare the shipped model's motion with exact physics.")
transfer = commands.add_parser("transfer", help="Play a DIAYN run in both physics.")
transfer.add_argument("run")
transfer.add_argument("--episodes", type=int, default=600)

options = parser.parse_args()
if options.command == "fit":
    fit(options.stages, options.steps, options.spread)
elif options.command == "gate":
    report(gate(_GATE_TRIALS))
else:
    from calibration.transfer import transfer_checks

    report(transfer_checks(Run.open(options.run), options.episodes))
