"""`python -m benchmarks [NAME...]` prints each figure beside its target, and fails on a miss."""

import os
import sys
from importlib import import_module

if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "egl")  # stock FlyGym sees through OpenGL

all_met = True
for name in sys.argv[1:] or ("startup", "arena", "ball", "memory"):
    for figure in import_module(f"benchmarks.{name}").figures():
        bounds = {"at least": figure.at_least, "at most": figure.at_most}
        target = " ".join(f"{word} {bound}" for word, bound in bounds.items() if bound is not None)
        verdict = "" if figure.met else "MISSED"
        print(f"{figure.name:44}{figure.value:9.2f} {figure.unit:4}{target:14}{verdict}".rstrip())
        all_met &= figure.met
sys.exit(not all_met)
