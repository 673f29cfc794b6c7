"""Play fresh episodes of the odour task as Ray tasks."""

from contextlib import ExitStack

import ray

from flywill.cluster.workers import explain
from flywill.evaluation.odor_trials import Trial, play_trial
from flywill.evaluation.pilot import Trained
from flywill.evaluation.settings import SuccessSettings
from flywill.progress import Progress
from flywill.worlds.arena import Arena
from flywill.worlds.grooming import Grooming
from flywill.worlds.settings import WorldSettings


@ray.remote(num_cpus=1)
def odor_trial(
    trained: Trained,
    world: WorldSettings,
    grooming: Grooming | None,
    settings: SuccessSettings,
    index: int,
) -> Trial:
    import torch

    torch.set_num_threads(1)
    return play_trial(trained, Arena(world, grooming), settings, index)


def play_trials(
    trained: Trained, world: WorldSettings, grooming: Grooming | None, settings: SuccessSettings
) -> list[Trial]:
    shared, trials = ray.put(trained), []
    with ExitStack() as stack:
        progress = stack.enter_context(Progress("success", settings.episodes, unit="episodes"))
        tasks = [
            odor_trial.remote(shared, world, grooming, settings, index)
            for index in range(settings.episodes)
        ]
        for task in tasks:
            stack.callback(ray.cancel, task)
        for task in tasks:
            try:
                trials.append(ray.get(task))
            except ray.exceptions.RayError as error:
                raise explain(error, "an episode") from None
            progress.advance(1)
    return trials
