"""Create or reopen a world model's folder."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flywill.datasets.physion.names import stimulus_key
from flywill.datasets.physion.stimulus_set import StimulusSet
from flywill.errors import FlywillError
from flywill.learners.physion.settings import CHECKPOINTS, WorldModelSettings
from flywill.storage.bundle import sha256
from flywill.storage.model_folder import WORLD_MODELS, ModelFolder
from flywill.storage.places import Location, local_input


@contextmanager
def open_for_training(
    stimuli: StimulusSet, model: ModelFolder, given: Mapping[str, Any]
) -> Iterator[tuple[WorldModelSettings, list[str]]]:
    """The settings and the training trials, which both stay as they were at the start."""
    if not model.exists():
        settings = WorldModelSettings.new(given)
        prefix = stimulus_key(settings.scenario, "") if settings.scenario else ""
        keys = [key for key in stimuli.keys("train") if key.startswith(prefix)]
        if len(keys) < 2:
            raise FlywillError(
                f"{stimuli.folder} has {len(keys)} {settings.scenario or 'training'} trials "
                "to learn from: convert at least two, with --split train"
            )
        with model.folder.locked():
            if not model.exists():
                model.create(settings.model_dump(exclude_none=True), keys)
    saved = model.settings()
    if "imported" in saved:
        raise FlywillError(f"{model.folder} holds your own weights: name another --model")
    before, settings = (
        WorldModelSettings.parse(saved),
        WorldModelSettings.parse(saved | dict(given)),
    )
    for name, was in before:
        if was != (now := getattr(settings, name)):
            raise FlywillError(
                f"{model.folder} was started with {name} = {was}, not {now}: "
                "leave that setting out to resume, or name another --model"
            )
    with model.folder.locked():
        yield settings, model.training_keys()


def model_settings(model: ModelFolder) -> WorldModelSettings:
    """A user's own weights are taken to have been trained as published."""
    saved = model.settings()
    return WorldModelSettings.parse({"preset": "paper"} if "imported" in saved else saved)


def adopt_weights(model: ModelFolder, files: Sequence[Location]) -> None:
    """Keep a user's checkpoints as a finished model."""
    from flywill.drives.physion import DPINet

    if len(files) > len(WORLD_MODELS):
        raise FlywillError(f"{len(files)} checkpoints are too many: give one to three")
    networks = {
        name: {key: tensor.numpy() for key, tensor in DPINet.load(file).state_dict().items()}
        for name, file in zip(WORLD_MODELS, map(local_input, files), strict=False)
    }
    digests = list(map(sha256, networks.values()))
    with model.folder.locked():
        if not model.exists():
            facts = {"imported": [Path(file).name for file in files], "sha256": digests}
            model.create(facts, [])
        if model.settings().get("sha256") != digests:
            raise FlywillError(f"{model.folder} holds other weights: name another --model")
        if not model.checkpoints():
            model.save(CHECKPOINTS, networks, {}, [])
