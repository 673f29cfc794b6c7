"""Score each test stimulus in a task of its own."""

import ray
import torch

from flywill.cluster.fan_out import results, task_resources
from flywill.datasets.physion.stimulus import Stimulus
from flywill.datasets.physion.stimulus_set import StimulusSet
from flywill.evaluation.physion.judging import JudgeWeights, score_stimulus
from flywill.evaluation.physion.scores import Scores
from flywill.evaluation.physion.settings import ScoreSettings
from flywill.learners.physion.models import model_settings
from flywill.learners.physion.settings import WorldModelSettings
from flywill.progress import Progress
from flywill.storage.model_folder import ModelFolder

_TASKS_ON_A_GPU = 4


def score(
    stimuli: StimulusSet,
    missing: list[str],
    model: ModelFolder,
    settings: ScoreSettings,
    device: str,
) -> None:
    device, resources = task_resources(device, sharing=_TASKS_ON_A_GPU)
    scores, judges = Scores.planned(model, settings), JudgeWeights.of(model, settings)
    shared = ray.put(judges), model_settings(model), device
    calls = ((key, (stimuli.read("test", key), *shared)) for key in missing)
    progress = Progress("score", len(missing), unit="stimuli")
    for key, content in results("score", _score, calls, progress, **resources):
        scores.save(key, content)


def _score(file: tuple, judges: JudgeWeights, settings: WorldModelSettings, device: str) -> bytes:
    torch.set_num_threads(1)
    return score_stimulus(Stimulus.from_bytes(*file), judges.on(device), settings)
