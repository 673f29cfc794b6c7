"""Put a trained policy on the ball, in the odour task, or on film."""

from pathlib import Path
from typing import Any

from flywill.api.example import open_run
from flywill.api.outputs import output_file
from flywill.cluster.runs import stored_grooming
from flywill.cluster.session import ray_session
from flywill.cluster.settings import RunSettings
from flywill.evaluation.settings import (
    AssaySettings,
    SuccessSettings,
    TurnSettings,
    VideoSettings,
)
from flywill.storage.folder import Location
from flywill.worlds.settings import WorldSettings


def assay(
    run: Location,
    *,
    address: str | None = None,
    threshold: float = TurnSettings().threshold,
    trim_s: float | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Record the ball rollouts that are still missing, and count the turns in all of them.

    `settings` are `rollouts`, `minutes`, `at`, `skills` and `seed`.
    """
    wanted, opened = AssaySettings.parse(settings), open_run(run)
    turn_settings = TurnSettings.parse({"threshold": threshold, "trim_s": trim_s})
    policy, grooming = opened.policy_at(wanted.at), stored_grooming(opened)

    from flywill.evaluation.assay import Assay
    from flywill.evaluation.planning import plan_assay

    plan, count = plan_assay(policy, wanted)
    stored = Assay.planned(opened, plan)
    with stored.folder.locked():
        stored.save_plan()
        if missing := sorted(set(range(count)) - set(stored.finished())):
            with ray_session(address):
                from flywill.cluster.assays import record

                record(stored, policy, grooming, missing, count, opened.folder.path.name)
    return {
        "assay": str(stored.folder),
        "trained_decisions": plan.trained_decisions,
        "minutes": plan.minutes,
        "rollouts": [stored.summary(index, turn_settings) for index in range(count)],
    }


def success(run: Location, *, address: str | None = None, **settings: Any) -> dict[str, Any]:
    """Play fresh episodes of the odour task, and return the share that reach the source.

    `settings` are `episodes`, `physics`, `greedy`, `at` and `seed`.
    """
    wanted, opened = SuccessSettings.parse(settings), open_run(run)
    policy, grooming = opened.policy_at(wanted.at), stored_grooming(opened)
    world = WorldSettings(task="odor", physics=wanted.physics)
    if policy.settings["task"] == "odor":
        world = RunSettings.parse(policy.settings | {"physics": wanted.physics})

    from flywill.evaluation.odor_trials import play_fresh_trial, summarise
    from flywill.evaluation.pilot import load_trained

    with ray_session(address):
        from flywill.cluster.fan_out import fan_out

        shared = load_trained(policy), world, grooming, wanted
        trials = fan_out(
            "success", play_fresh_trial, [(*shared, i) for i in range(wanted.episodes)]
        )
    played = wanted.model_dump(exclude={"at"})
    return {"trained_decisions": policy.decisions, **played, **summarise(trials)}


def watch(run: Location, *, out: Location | None = None, **settings: Any) -> Path | str:
    """Write an MP4 video, and return its path.

    `settings` are `world`, `seconds`, `skill`, `at` and `seed`.
    """
    wanted, opened = VideoSettings.parse(settings), open_run(run)
    policy, grooming = opened.policy_at(wanted.at), stored_grooming(opened)
    folder, name = output_file(out or str(opened.folder), f"{wanted.world}.mp4")

    from flywill.evaluation.pilot import check_skill, load_trained
    from flywill.evaluation.video import film
    from flywill.worlds.arena import Arena
    from flywill.worlds.ball import Ball

    trained = load_trained(policy)
    if wanted.skill is not None:
        check_skill(trained.skills, wanted.skill)
    on_ball = wanted.world == "ball"
    world = Ball(grooming) if on_ball else Arena(RunSettings.parse(policy.settings), grooming)
    folder.write(name, film(trained, world, wanted))
    return folder.locate(name)
