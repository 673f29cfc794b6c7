"""The example of docs/own-drive.md, and what keeps other people's code from running."""

import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from support.commands import contents, run_flywill

import flywill
from flywill.cluster.runs import open_for_training
from flywill.cluster.settings import named_drive_file
from flywill.storage.run import Run

PAGE = (Path(__file__).parents[1] / "docs" / "own-drive.md").read_text()
SOURCE, COMMANDS = (re.search(f"```{kind}\n(.*?)```", PAGE, re.S)[1] for kind in ("python", "sh"))
NAMED = "surprise.py:Surprise"


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "surprise.py").write_text(SOURCE)
    with chdir(folder):
        for line in COMMANDS.splitlines():
            run_flywill(*shlex.split(line)[1:])
    return folder


@pytest.fixture
def folder(followed, tmp_path):
    """A copy to work in."""
    with chdir(shutil.copytree(followed, tmp_path / "copy")):
        yield Path.cwd()


def reopen(drive):
    given = {"drive": drive}
    with open_for_training(Run("runs/mine"), given, named_drive_file(given)) as opened:
        return opened.settings.drive


def test_the_example_resumes_to_the_weights_of_an_unbroken_run(folder):
    options = "--drive-options", "width=64", "--preset", "smoke", "--decisions", 48
    run_flywill("train", "--drive", folder / NAMED, *options)
    resumed, unbroken = map(flywill.status, ("runs/mine", "runs/Surprise-smoke-seed0"))
    assert (resumed["drive"], resumed["decisions"]) == (unbroken["drive"], 48)
    assert resumed["weights_sha256"] == unbroken["weights_sha256"]


def test_the_example_is_assayed_on_its_own_skill_schedule(folder):
    (assay,) = (folder / "runs/mine/assays").iterdir()
    (recording,) = flywill.load_assay(assay).recordings()
    skills = recording.activity("input_embedding")[:, 310:]
    assert skills.shape == (120, 4)
    changes = 1 + np.flatnonzero(np.diff(skills, axis=0).any(1))
    assert {*changes} <= {20, 40, 60, 80, 100}
    assert len(changes) > 1
    assert skills.argmax(1).tolist() == recording.activity("skill").tolist()


def test_opening_a_run_never_runs_its_code(folder, refused):
    trap = f"open({str(folder / 'ran')!r}, 'w')\n{SOURCE}"
    for path in ("surprise.py", "runs/mine/drive.py", "runs/mine/surprise.py"):
        Path(path).write_text(trap)
    flywill.status("runs/mine")
    flywill.report("runs/mine")
    run_flywill("assay", "runs/mine", "--skills", 3, "--minutes", 0.01)
    assert f"add --drive {NAMED}" in refused("train", "--out", "runs/mine", "--decisions", 99)
    assert f"add --drive {NAMED}" in refused("train", "--config", "runs/mine/settings.toml")
    assert not (folder / "ran").exists()


def test_a_run_resumes_with_its_own_code_alone(folder, refused):
    Path("surprise.py").write_text(SOURCE.replace(".mean()", ".sum()"))
    before = contents(folder)
    assert "has changed since" in refused("train", "--out", "runs/mine", "--drive", NAMED)
    assert "not rnd" in refused("train", "--out", "runs/mine", "--drive", "rnd")
    assert contents(folder) == before
    assert reopen("runs/mine/drive.py:Surprise") == NAMED
    Path("runs/mine/drive.py").unlink()
    Path("other.py").write_text(SOURCE.replace("horizon=20", "horizon=5"))
    assert "other skills" in refused("train", "--out", "runs/mine", "--drive", "other.py:Surprise")
    assert reopen(NAMED) == NAMED
    assert ".sum()" in Path("runs/mine/drive.py").read_text()


def test_a_file_saved_on_windows_with_a_new_comment_is_the_same_code(folder):
    Path("My drive.PY").write_text(f"# café\n{SOURCE}", encoding="utf-8-sig", newline="\r\n")
    assert reopen("My drive.PY:Surprise") == NAMED


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("def loss(self, steps):", "def loss(self, steps)", "line 24: SyntaxError"),
        ("import Skills", "import Skils", "line 4: ImportError"),
        (", steps.skill))", "))", "line 21: RuntimeError"),
        ("steps.next_features)", "steps.next_features)[:, None]", "reward must return"),
        (".mean()", "", "loss must return a tensor of shape ()"),
        ("def loss", "def los", "needs loss(self, steps)"),
        (
            "        return mse",
            "        self.model[0].bias.data += 1\n        return mse",
            "would not agree",
        ),
        ("Options(Drive.Options)", "Options", "subclass of Drive.Options"),
        ("width: int = 128", "width: int", "width has no default"),
        ("mse(prediction,", "mse(prediction / 0,", "not finite"),
        ("mse(prediction,", "mse(prediction + hash(self) % 1009,", "actors would not agree"),
        ("class Surprise", "class Surprize", "did you mean Surprize?"),
        ("dim=4", "dim=-4", "line 15: ValidationError"),
    ],
)
def test_a_mistake_is_named_and_creates_nothing(right, wrong, cause, refused, tmp_path):
    assert right in SOURCE
    with chdir(tmp_path):
        Path("surprise.py").write_text(SOURCE.replace(right, wrong))
        assert cause in refused("train", "--drive", NAMED)
    assert [path.name for path in tmp_path.iterdir()] == ["surprise.py"]


@pytest.mark.parametrize(
    ("named", "cause"), [("mine.py", "write --drive FILE.py:CLASS"), ("mine.py:A", "cannot read")]
)
def test_a_wrong_name_gets_one_line(named, cause, refused, tmp_path):
    assert cause in refused("train", "--drive", named, "--out", tmp_path / "run")
