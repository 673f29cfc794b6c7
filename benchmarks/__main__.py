"""`python -m benchmarks [NAME...]` prints each figure beside its target, and fails on a miss."""

import os
import subprocess
import sys
from importlib import import_module

NAMES = (
    "startup",
    "commands",
    "arena",
    "ball",
    "memory",
    "scaling",
    "epoch",
    "training",
    "learner",
    "drives",
    "network",
    "rlexplore",
    "analysis",
    "physion",
    "fleet",
)


def meets_targets(name: str) -> bool:
    all_met = True
    for figure in import_module(f"benchmarks.{name}").figures():
        bounds = {"at least": figure.at_least, "at most": figure.at_most, "goal": figure.goal}
        target = ", ".join(f"{word} {bound}" for word, bound in bounds.items() if bound is not None)
        verdict = "" if figure.met else "MISSED"
        line = f"{figure.name:44}{figure.value:9.2f} {figure.unit:4}{target:26}{verdict}"
        print(line.rstrip(), flush=True)
        all_met &= figure.met
    return all_met


if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "egl")  # stock FlyGym sees through OpenGL
names = sys.argv[1:] or NAMES
if unknown := set(names) - set(NAMES):
    sys.exit(f"there is no benchmark {unknown.pop()}: choose from {', '.join(NAMES)}")
if len(names) == 1:
    sys.exit(not meets_targets(names[0]))
# A process each, so that none inherits another's memory or threads.
statuses = [subprocess.call([sys.executable, "-m", "benchmarks", name]) for name in names]
sys.exit(any(statuses))
