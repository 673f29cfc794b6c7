"""Run flywill as a user does, in a process of its own."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

import flywill

SMOKE = ("train", "--drive", "diayn", "--preset", "smoke", "--seed", 3, "--device", "cpu")


def command(*arguments):
    return [sys.executable, "-m", "flywill", *map(str, arguments)]


def run_flywill(*arguments, status=0, **options):
    done = subprocess.run(
        command(*arguments), capture_output=True, text=True, timeout=600, **options
    )
    assert done.returncode == status, done.stderr
    return done


@contextmanager
def background(*arguments, log, program=command, **options):
    with log.open("w") as output:
        process = psutil.Popen(
            program(*arguments),
            stdout=output,
            stderr=output,
            # Under a shell's `&`, Ctrl-C is ignored, and children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
    try:
        yield process
    finally:
        end(process)
        process.wait()


def end(process):
    """With all that it started."""
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition, process=None, timeout_s=300, pause_s=0.02):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert process is None or process.poll() is None, "the command ended too soon"
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause_s)
    return result


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def outcome(run):
    status = flywill.status(run)
    return status["decisions"], status["weights_sha256"]
