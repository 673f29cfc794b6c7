"""Finishing in exact physics a run that began in fast physics."""

import pytest
from support.commands import SMOKE, run_flywill
from support.plain_training import play_plainly

import flywill
from flywill.cluster.runs import open_for_training
from flywill.cluster.settings import RunSettings
from flywill.learners.learner import Learner
from flywill.storage.bundle import sha256
from flywill.storage.run import Run

FAST_SMOKE = (*SMOKE, "--physics", "fast")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Four rollouts of 16 decisions. The setting comes after the first, and acts on the fourth."""
    run = tmp_path_factory.mktemp("exact_after") / "run"
    run_flywill(*FAST_SMOKE, "--decisions", 16, "--out", run)
    run_flywill(*FAST_SMOKE, "--decisions", 64, "--exact-after", 48, "--out", run)
    return Run(run)


def test_it_gives_the_weights_of_playing_each_rollout_in_its_physics(finished):
    settings = RunSettings.parse(finished.settings())
    learner = Learner(settings, settings.seed)
    learner.warm_up(play_plainly(settings, learner.snapshot(), 0, "fast"))
    for rollout, physics in enumerate(["fast", "fast", "fast", "exact"], start=1):
        learner.update(play_plainly(settings, learner.snapshot(), rollout, physics), rollout)
    assert finished.latest().weights_sha256 == sha256(learner.snapshot())


def test_status_and_report_name_both_physics(finished):
    both = "fast, and exact after 48 decisions"
    assert flywill.status(finished.folder.path)["physics"] == both
    assert f"<td>{both}</td>" in flywill.report(finished.folder.path).read_text()


@pytest.mark.parametrize("moved", [16, 1000])
def test_it_cannot_move_once_it_has_acted(finished, moved):
    with pytest.raises(flywill.FlywillError, match="exact physics after 48 decisions"):
        flywill.train(finished.folder.path, decisions=80, exact_after=moved)
    assert finished.settings()["exact_after"] == 48


def test_it_cannot_be_set_in_the_past(run):
    with pytest.raises(flywill.FlywillError, match="at least 64"):
        flywill.train(run, decisions=80, exact_after=48)
    with open_for_training(Run(run), {"decisions": 80, "exact_after": 49}) as opened:
        assert opened.settings.exact_after == 49
