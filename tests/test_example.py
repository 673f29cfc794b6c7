"""The trained run that comes with the package."""

from pathlib import Path
from shutil import copytree

import numpy as np
import pytest
from support.commands import contents

import flywill
from flywill.api.example import SHIPPED
from flywill.evaluation.pilot import Pilot, load_trained
from flywill.evaluation.video import lively_pilot
from flywill.storage.run import Run
from flywill.worlds.arena import Arena
from flywill.worlds.interface import Observation, Primitive
from flywill.worlds.settings import WorldSettings


@pytest.fixture(autouse=True)
def elsewhere(tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))


def test_it_is_small_and_gives_the_originals_action_probabilities():
    """study/publish.py recorded them from the study's own run."""
    assert sum(map(len, contents(SHIPPED).values())) < 8_000_000
    trained = load_trained(Run(SHIPPED).latest())
    with np.load(Path(__file__).with_name("stored") / "example.npz") as original:
        columns = (original[name] for name in ("skills", "probabilities", *Observation._fields))
        for skill, expected, *senses in zip(*columns, strict=True):
            pilot = Pilot(trained, skill, np.random.default_rng(0))
            steps = (pilot.decide(Observation(*row))[1] for row in zip(*senses, strict=True))
            found = [activity.logits[0].softmax(0) for activity in steps]
            np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_film_draws_a_skill_that_walks_but_keeps_a_chosen_one():
    trained, rng = load_trained(Run(SHIPPED).latest()), np.random.default_rng(0)
    first = Arena(WorldSettings()).reset(rng)

    def rests(pilot):
        return int(pilot.decide(first)[1].logits.argmax()) in (Primitive.STOP, Primitive.GROOM)

    resting = [skill for skill in range(50) if rests(Pilot(trained, skill, rng))]
    assert len(resting) > 10
    assert not any(rests(lively_pilot(trained, None, first, rng)) for _ in range(20))
    assert lively_pilot(trained, resting[0], first, rng).skill_number == resting[0]


def test_commands_work_on_a_copy():
    before = contents(SHIPPED)
    status = flywill.status("example")
    assert (status["run"], status["state"]) == (str(Path.cwd() / "runs/example"), "finished")
    assert (status["drive"], status["budget"]) == ("diayn", 1_000_000)
    assert flywill.report("example") == Path.cwd() / "runs/example/report.html"
    assert contents(SHIPPED) == before


def test_it_opens_again_from_a_jobs_copy_of_the_package(tmp_path, monkeypatch):
    uploaded = copytree(SHIPPED, tmp_path / "runtime_resources/working_dir_files/x/example")
    monkeypatch.setattr("flywill.api.example.SHIPPED", uploaded)
    assert flywill.status("example") == flywill.status("example")


def test_your_own_run_of_that_name_wins(run):
    run.rename("example")
    assert flywill.status("example")["decisions"] == 64
    assert not Path("runs").exists()


def test_another_run_never_passes_for_it(run, refused):
    Path("runs").mkdir()
    run.rename("runs/example")
    assert "another policy" in refused("status", "example")
