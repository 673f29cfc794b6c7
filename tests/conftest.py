import os
import shutil
from pathlib import Path

import pytest

from flywill.cli import main

# No test may start Ray by accident, or join a cluster of the developer's.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
os.environ.pop("RAY_ADDRESS", None)


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real recordings are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def reference_run(tmp_path_factory):
    """An undisturbed DIAYN run of four small rollouts, on two actors. Leave it unchanged."""
    from support.commands import SMOKE, run_flywill

    folder = tmp_path_factory.mktemp("reference") / "run"
    run_flywill(*SMOKE, "--decisions", 64, "--actors", 2, "--out", folder)
    return folder


@pytest.fixture
def run(reference_run, tmp_path):
    """A copy to work on."""
    return Path(shutil.copytree(reference_run, tmp_path / "run"))


@pytest.fixture
def refused(capsys):
    """The one line with which a command is refused."""

    def attempt(*arguments):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == 2
        output, error = capsys.readouterr()
        assert (output, error.count("\n")) == ("", 1)
        return error

    return attempt
