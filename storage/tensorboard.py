"""A TensorBoard view of a run's metrics."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.proto.summary_pb2 import Summary

from flywill.storage.run import Metrics, Run


@contextmanager
def tensorboard_log(run: Run, so_far: list[Metrics]) -> Iterator[Callable[[Metrics], None]]:
    """Write the log afresh, so that a crash leaves neither gaps nor repeats; then append to it."""
    folder = run.folder / "tensorboard"
    for name in folder.names():
        if name.startswith("events.out.tfevents"):
            folder.delete(name)
    # The writer's own thread would hang on a full disk, and it cannot reach object stores.
    with tempfile.TemporaryDirectory() as scratch:
        writer = EventsWriter(f"{scratch}/events")
        (draft,) = Path(scratch).iterdir()

        def log(*rows: Metrics) -> None:
            for row in rows:
                values = [Summary.Value(tag=name, simple_value=row[name]) for name in row]
                step, summary = int(row["decisions"]), Summary(value=values)
                writer.write_event(Event(wall_time=time.time(), step=step, summary=summary))
            writer.flush()
            folder.write(draft.name, draft.read_bytes())

        with closing(writer):
            log(*so_far)
            yield log
