"""Train three world models and RND's predictor side by side, on scenes that are drawn once."""

import zlib
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import ray
import torch

from flywill.cluster.fan_out import result, submit, task_resources
from flywill.datasets.physion.stimulus import Stimulus
from flywill.datasets.physion.stimulus_set import StimulusSet
from flywill.learners.physion.batches import Batch, draw_batches
from flywill.learners.physion.settings import CHECKPOINTS, WorldModelSettings
from flywill.learners.physion.training import State, Trainee, initial_weights, learning_rate
from flywill.progress import Progress
from flywill.storage.bundle import Arrays
from flywill.storage.model_folder import NETWORKS, PREDICTOR, TARGET, ModelFolder

_BATCHES_PER_TASK = 100
_TASKS_AHEAD = 3
_HELD_OUT_SHARE = 0.1


def train(
    stimuli: StimulusSet,
    model: ModelFolder,
    keys: list[str],
    settings: WorldModelSettings,
    device: str,
) -> None:
    device, resources = task_resources(device, sharing=len(NETWORKS))
    if not model.checkpoints():
        model.save(0, {n: initial_weights(settings, n) for n in (*NETWORKS, TARGET)}, {}, [])
    done = model.checkpoints()[-1]
    weights, moments, losses = model.weights(done), model.moments(done), model.losses(done)
    states = {name: State(weights[name], moments.get(name, {})) for name in NETWORKS}
    target, scenes = ray.put(model.weights(0)[TARGET]), _Scenes(stimuli, keys, settings)
    validation, steps = scenes.for_validation(), settings.steps // CHECKPOINTS
    training_losses: dict[str, list[float]] = defaultdict(list)
    rates = _rates(settings, losses)

    with Progress("train", settings.steps, shown := done * steps, unit="steps") as progress:
        for reached, batches in _read_ahead(scenes.for_training(shown)):
            checkpoint, between = divmod(reached, steps)
            tasks = {}
            for name, state in reversed(states.items()):  # the predictor takes longest
                role = settings, name, target if name == PREDICTOR else None, device
                work = state, rates[name], batches, None if between else validation
                tasks[name] = submit(f"train {name}", _train, *role, *work, **resources)
            for name, task in tasks.items():
                states[name], own_losses, validation_loss = result(task, f"training {name}")
                training_losses[name] += own_losses
                if not between:
                    losses.append(
                        {"network": name, "checkpoint": checkpoint, "step": reached}
                        | {"learning_rate": rates[name], "validation_loss": validation_loss}
                        | {"loss": float(np.mean(training_losses.pop(name)))}
                    )
            if not between:
                weights, moments = ({n: own[part] for n, own in states.items()} for part in (0, 1))
                model.save(checkpoint, weights, moments, losses)
                rates = _rates(settings, losses)
            progress.advance(reached - shown)
            shown = reached


def _rates(settings: WorldModelSettings, losses: list[dict[str, Any]]) -> dict[str, float]:
    return {
        name: learning_rate(
            settings, [r["validation_loss"] for r in losses if r["network"] == name]
        )
        for name in NETWORKS
    }


class _Scenes:
    """Batches as Ray's objects. A trial is read when it is first drawn, and only then."""

    def __init__(self, stimuli: StimulusSet, keys: list[str], settings: WorldModelSettings) -> None:
        shuffled = sorted(keys, key=lambda key: zlib.crc32(key.encode()))
        held = max(1, round(_HELD_OUT_SHARE * len(keys)))
        self._held_out, self._training, self._settings = shuffled[:held], shuffled[held:], settings
        self._trial = cache(lambda key: ray.put(stimuli.read("train", key)))

    def for_validation(self) -> ray.ObjectRef:
        return self._drawn(self._held_out, self._settings.validation_scenes, 0)

    def for_training(self, done: int) -> Iterator[tuple[int, ray.ObjectRef]]:
        """With the step that each reaches. None runs past a checkpoint."""
        steps = self._settings.steps // CHECKPOINTS
        while done < self._settings.steps:
            count = min(_BATCHES_PER_TASK * self._settings.batch, steps - done % steps)
            done += count
            yield done, self._drawn(self._training, count, done)

    def _drawn(self, keys: list[str], count: int, step: int) -> ray.ObjectRef:
        rng = np.random.default_rng([self._settings.seed, step])
        distinct, order = np.unique(rng.integers(len(keys), size=count), return_inverse=True)
        trials = (self._trial(keys[index]) for index in distinct)
        return submit("draw scenes", _draw, self._settings, rng, order, *trials)


def _read_ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    waiting = deque(islice(items, _TASKS_AHEAD))
    while waiting:
        yield waiting.popleft()
        waiting.extend(islice(items, 1))


def _draw(
    settings: WorldModelSettings, rng: np.random.Generator, order: np.ndarray, *files: tuple
) -> list[Batch]:
    trials = [Stimulus.from_bytes(*file) for file in files]
    return draw_batches(settings, rng, [trials[index] for index in order])


def _train(
    settings: WorldModelSettings,
    network: str,
    target: Arrays | None,
    device: str,
    state: State,
    rate: float,
    batches: list[Batch],
    validation: list[Batch] | None,
) -> tuple[State, list[float], float | None]:
    torch.set_num_threads(1)  # or the rounding would follow the machine
    trainee = Trainee(settings, network, target, device, state.weights)
    state, losses = trainee.train(state.moments, rate, batches)
    return state, losses, trainee.validate(validation) if validation else None
