"""What every release has stored still opens, whole. tests/stored/make.py wrote the archives."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from support.toy_worlds import NoiseWorld

import flywill
from flywill import physion
from flywill.actors.actor import RolloutActor
from flywill.cluster.runs import open_for_training
from flywill.datasets.physion.stimulus import Stimulus
from flywill.datasets.physion.stimulus_set import StimulusSet
from flywill.evaluation.physion.judging import JudgeWeights, score_stimulus
from flywill.evaluation.physion.settings import ScoreSettings
from flywill.evaluation.pilot import Pilot, load_trained
from flywill.learners.learner import Learner
from flywill.learners.physion.models import model_settings
from flywill.storage.bundle import FORMAT_VERSION, sha256
from flywill.storage.run import Run
from flywill.storage.tables import from_parquet
from flywill.worlds.interface import Observation


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    archive = Path(__file__).with_name("stored") / f"version-{request.param}.tar.xz"
    shutil.unpack_archive(archive, folder, filter="data")
    return folder


def test_a_run_has_its_status_and_trains_on(stored):
    then = json.loads((stored / "status.json").read_text())
    assert then.items() <= (flywill.status(stored / "run") | {"run": ""}).items()
    with open_for_training(Run(stored / "run"), {"decisions": 48}) as opened:
        settings, checkpoint = opened.settings, opened.checkpoint
    learner = Learner(settings, settings.seed)
    learner.restore(checkpoint.snapshot, checkpoint.optimizer)
    assert sha256(learner.snapshot()) == then["weights_sha256"]
    assert sha256(learner.optimizer_state()) == sha256(checkpoint.optimizer)
    actor = RolloutActor(settings, settings.seed, NoiseWorld)
    episodes = actor.play(checkpoint.lagged, settings.rollout.units(3)[0])
    assert learner.update(episodes, 3, lagged=True)["ppo/steps"] > 0


def test_an_assay_is_found_and_its_policy_still_gives_that_activity(stored):
    found = flywill.assay(stored / "run", minutes=0.01, skills=[7])["assay"]
    assert [Path(found)] == list((stored / "run/assays").iterdir())
    (recording,) = flywill.load_assay(found).recordings()
    assert (recording.skill, len(recording.yaw_deg_s)) == (7, 30)
    pilot = Pilot(load_trained(Run(stored / "run").latest()), 7, np.random.default_rng(0))
    dark = np.zeros((2, 623), np.uint8), np.zeros(2, np.float32)
    felt = recording.activity("proprioception").copy()
    now = [pilot.decide(Observation(*dark, joints))[1] for joints in felt]
    for layer in (*recording.layers, "logits"):
        values = torch.cat([getattr(activity, layer) for activity in now])
        np.testing.assert_allclose(values, recording.activity(layer), rtol=1e-3, atol=1e-4)


def test_flies_open_and_go_into_a_report_with_the_run(stored):
    (fly,) = flywill.load_flies(stored / "flies").recordings()
    assert (fly.forward_mm_s[9], fly.yaw_deg_s.max()) == pytest.approx((9, 300))
    assert fly.activity("hemispheres").tolist() == [[1, 2]] * 20
    flywill.report(stored / "run", stored / "flies", out=stored)
    rows = pq.read_table(stored / "report_files/individuals.parquet").to_pylist()
    assert [row["individual"] for row in rows] == ["rollout 0", "fly"]
    assert (rows[1]["left"], rows[1]["right"]) == (1, 0)


def test_a_physion_set_keeps_its_scores_and_its_models_still_give_them(stored):
    scoring, stimuli = {"grid": [0, 100], "deltas": [5]}, StimulusSet.open(stored / "set")
    model, (key, _) = stimuli.model("main"), stimuli.keys("test")
    then = pq.read_table(model.folder.locate("scores.parquet")).to_pylist()[0]
    assert physion.train(stored / "set")["steps"] == 100
    assert physion.score(stored / "set", **scoring)["new"] == 0
    assert physion.compare(stored / "set")["errors"][0]["stimuli"] == 2

    judges = JudgeWeights.of(model, ScoreSettings.parse(scoring)).on("cpu")
    stimulus = Stimulus.from_bytes(*stimuli.read("test", key))
    table = from_parquet(score_stimulus(stimulus, judges, model_settings(model)), key).to_pydict()
    now = dict(zip(table["reward"], table["total"], strict=True))
    # Progress is a small difference of large numbers, so rounding would show in it.
    sound = [n for n in then if isinstance(then[n], float) and not n.startswith("progress")]
    assert [now[name] for name in sound] == pytest.approx([then[name] for name in sound], rel=1e-2)
