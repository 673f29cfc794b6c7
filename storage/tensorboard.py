"""A TensorBoard view of a run's metrics."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tensorboardX import SummaryWriter

from flywill.storage.run import Metrics, Run


@contextmanager
def tensorboard_log(run: Run, so_far: list[Metrics]) -> Iterator[Callable[[Metrics], None]]:
    """Write the log afresh, so that a crash leaves neither gaps nor repeats; then append to it."""
    folder = run.folder / "tensorboard"
    for name in folder.names():
        if name.startswith("events.out.tfevents"):
            folder.delete(name)
    with SummaryWriter(str(folder), flush_secs=5) as writer:

        def log(row: Metrics) -> None:
            for name, value in row.items():
                writer.add_scalar(name, value, row["decisions"])

        for row in so_far:
            log(row)
        yield log
