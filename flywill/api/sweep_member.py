"""The program that takes one member of a sweep through its training and its assays."""

import json
import os
import signal
import sys
import threading

from flywill.api.playing import assay
from flywill.api.training import train
from flywill.cluster.session import ray_session
from flywill.errors import FlywillError


def _end_with_the_sweep() -> None:
    """The sweep's end of the pipe closes however it dies. Stored files survive any such end."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the sweep's to handle
    work = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_the_sweep, daemon=True).start()
    try:
        with ray_session(work["place"]["address"]):
            train(work["run"], **work["place"], **work["train"])
            for settings in work["assays"]:
                assay(work["run"], **settings)
    except (FlywillError, OSError) as error:
        sys.exit(str(error))
