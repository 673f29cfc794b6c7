"""Generate trials, a task each."""

from flywill.cluster.fan_out import results
from flywill.datasets.physion.generating import Recipe, to_hdf5
from flywill.progress import Progress
from flywill.storage.folder import Folder


def generate(folder: Folder, missing: dict[Recipe, bool]) -> None:
    """`missing` says of each trial whether to film it."""
    calls = ((recipe, (recipe, filmed)) for recipe, filmed in missing.items())
    progress = Progress("generate", len(missing), unit="trials")
    for recipe, (trial, video) in results("generate", _generated, calls, progress):
        folder.write(recipe.trial_path, trial)
        if video:
            folder.write(recipe.video_path, video)


def _generated(recipe: Recipe, filmed: bool) -> tuple[bytes, bytes | None]:
    layout, frames = recipe.play()
    trial = to_hdf5(recipe.name, layout, frames)
    if not filmed:
        return trial, None
    from flywill.evaluation.physion.film import film_trial

    return trial, film_trial(layout, frames)
