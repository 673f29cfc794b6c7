"""From generated trials to a report, on real Ray processes. The ratings are synthetic."""

import json
import shutil
import tarfile

import imageio.v3 as imageio
import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from support.commands import contents
from support.physion_files import thing, write_trial

from flywill import FlywillError, physion
from flywill.cli import main
from flywill.cluster.session import ray_session
from flywill.datasets.physion.stimulus import Stimulus
from flywill.datasets.physion.stimulus_set import StimulusSet
from flywill.drives.physion import DPINet
from flywill.learners.physion.settings import WorldModelSettings
from flywill.learners.physion.training import learning_rate

SCORING = {"grid": [0, 100], "deltas": [5]}


@pytest.fixture(scope="module", autouse=True)
def ray():
    with ray_session("local"):
        yield


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("physion")
    physion.generate(folder / "trials", test=10, train=2, scenarios=["drop", "roll"])
    physion.generate(folder / "trials", test=0, train=1, scenarios=["drape"])
    physion.convert(folder / "trials", out=folder / "set")
    physion.train(folder / "set", preset="smoke", device="cpu", learning_rate=1e-3)
    physion.score(folder / "set", device="cpu", **SCORING)
    return folder


@pytest.fixture
def stimuli(finished, tmp_path):
    return shutil.copytree(finished / "set", tmp_path / "set")


def answer(capsys, *arguments, status=0):
    assert main(["physion", *map(str, arguments), "--json"]) == status
    return json.loads(capsys.readouterr().out)


def test_archives_are_streamed_and_damage_is_named(tmp_path, capsys):
    for folder, name, size in [
        ("test/Collide/hdf5s", "pilot_it2_collision_a_0001", 0.1),
        ("test/Collide/hdf5s-redyellow", "pilot_it2_collision_a-redyellow_0001", 0.1),
        ("train/Collide", "pilot_it2_collision_a_0001", 0.2),
    ]:
        write_trial(tmp_path / folder / f"{name}.hdf5", [thing(1, scale=(size,) * 3)])
    (broken := tmp_path / "test/Collide/hdf5s/pilot_it2_collision_a_0002.hdf5").write_text("cut")
    (tmp_path / "downloads").mkdir()
    for folder, name in (
        ("test", "testing"),
        ("train", "dynamics_training"),
        ("train", "readout_training"),
    ):
        with tarfile.open(tmp_path / f"downloads/Collide_{name}_HDF5s.tar.gz", "w:gz") as archive:
            archive.add(tmp_path / folder / "Collide", "Collide")

    result = answer(capsys, "convert", tmp_path / "downloads", "--out", tmp_path / "set", status=1)
    assert (result["test"], result["train"], result["readout_files_passed_over"]) == (1, 1, 1)
    assert [trial["file"].endswith(broken.name) for trial in result["damaged"]] == [True]
    for split, particles in ("test", 8), ("train", 64):
        file = StimulusSet.open(tmp_path / "set").read(split, "collide.pilot_it2_collision_a_0001")
        stimulus = Stimulus.from_bytes(*file)
        assert (stimulus.bodies[0].particles_m.shape[1], stimulus.generated) == (particles, False)

    write_trial(broken, [thing(1)])
    assert answer(capsys, "convert", tmp_path / "test", "--out", tmp_path / "set")["converted"] == 1

    archive = tmp_path / "downloads/Collide_testing_HDF5s.tar.gz"
    archive.write_bytes(archive.read_bytes()[:-100])
    result = answer(capsys, "convert", archive, "--out", tmp_path / "set", status=1)
    assert "cut short" in result["damaged"][0]["reason"]


def test_names_that_clash_and_a_contrary_split_are_refused(tmp_path, capsys, refused):
    write_trial(tmp_path / "train/Drop/a/0000.hdf5", [thing(1)])
    write_trial(tmp_path / "train/Drop/b/0000.hdf5", [thing(1), thing(2)])
    write_trial(tmp_path / "train/misc/0001.hdf5", [thing(1)])
    arguments = "convert", tmp_path / "train", "--out", tmp_path / "set"
    assert "says train, not test" in refused("physion", *arguments, "--split", "test")
    clash, unknown = (trial["reason"] for trial in answer(capsys, *arguments, status=1)["damaged"])
    assert ("another trial of that name" in clash, "scenario is unknown" in unknown) == (True, True)


def test_a_later_command_tells_another_trial_of_one_name_from_the_same(tmp_path):
    first, other = (tmp_path / batch / "train/Drop/0000.hdf5" for batch in "ab")
    write_trial(first, [thing(1)])
    write_trial(other, [thing(1), thing(2)])
    results = [
        physion.convert(p, out=tmp_path / "set", split="train") for p in (first, other, first)
    ]
    assert [(r["converted"], len(r["damaged"])) for r in results] == [(1, 0), (0, 1), (0, 0)]


def test_ratings_of_a_name_that_two_scenarios_share_are_refused(stimuli, tmp_path):
    for scenario in "Drop", "Roll":
        write_trial(tmp_path / "test" / scenario / "0001.hdf5", [thing(1), thing(2)])
    physion.convert(tmp_path / "test", out=stimuli)
    with pytest.raises(FlywillError, match="stimuli have changed"):
        physion.compare(stimuli)
    physion.score(stimuli, device="cpu", grid=[0], deltas=[5])
    (tmp_path / "r.csv").write_text("stimulus,rater,rating\n0001,a,3")
    with pytest.raises(FlywillError, match="several scenarios"):
        physion.compare(stimuli, ratings=tmp_path / "r.csv")


def test_finished_work_is_left_alone(finished):
    before = contents(finished)
    assert physion.generate(finished / "trials", test=10, train=2, scenarios=["drop"])["new"] == 0
    assert physion.convert(finished / "trials", out=finished / "set")["converted"] == 0
    physion.train(finished / "set")
    assert physion.score(finished / "set", **SCORING)["new"] == 0
    assert contents(finished) == before


def test_three_seeds_and_the_predictor_learn(finished):
    model = StimulusSet.open(finished / "set").model("main")
    assert model.checkpoints() == list(range(101))
    losses = model.losses(100)
    assert len({row["validation_loss"] for row in losses[:4]}) == 4
    for first, last in zip(losses[:4], losses[-4:], strict=True):
        assert last["validation_loss"] < 0.8 * first["validation_loss"]


def test_interrupted_training_and_scoring_end_with_the_same_scores(finished, stimuli, monkeypatch):
    from flywill.storage import model_folder

    def fill_the_disk(folder, checkpoint, networks):
        if (folder.path.name, checkpoint) == ("checkpoints", 40):
            raise OSError("no space left")
        write(folder, checkpoint, networks)

    write, model = model_folder._write, stimuli / "models/main"
    shutil.rmtree(model)
    with monkeypatch.context() as patch:
        patch.setattr(model_folder, "_write", fill_the_disk)
        with pytest.raises(OSError, match="no space"):
            physion.train(stimuli, preset="smoke", device="cpu", learning_rate=1e-3)
    physion.train(stimuli, device="cpu")
    shutil.copytree(finished / "set/models/main/scores", model / "scores")
    next(model.glob("scores/*/*")).unlink()
    assert physion.score(stimuli, device="cpu", **SCORING)["new"] == 1
    for name in "losses.parquet", "scores.parquet":
        assert pq.read_table(model / name) == pq.read_table(finished / "set/models/main" / name)


def test_the_papers_rate_falls_after_three_epochs_without_gain():
    paper = WorldModelSettings.new({"preset": "paper"})
    assert learning_rate(paper, [2, 1, 1, 1, 1, 1]) == 1e-4
    assert learning_rate(paper, [2, 1, 1, 1, 1, 1, 1]) == pytest.approx(0.8e-4)


def test_totals_are_sums_of_steps(finished):
    model = finished / "set/models/main"
    (first, *_) = pq.read_table(model / "scores.parquet").to_pylist()
    (path,) = model.glob(f"scores/*/*.{first['stimulus']}.parquet")
    steps = {row["reward"]: row["per_step"] for row in pq.read_table(path).to_pylist()}
    assert len(steps["adversarial_at100_k4"]) == (first["frames"] - 1) // 3 - 4
    assert sum(steps["rnd_at0"]) == pytest.approx(first["rnd_at0"])
    gain = first["adversarial_at95_k2"] - first["adversarial_at100_k2"]
    assert first["progress_at100_k2_delta5"] == pytest.approx(gain)


def test_a_report_without_ratings_says_nothing_of_people(stimuli, capsys):
    result = answer(capsys, "compare", stimuli)
    page = (stimuli / "report.html").read_text()
    assert "No ratings were given" in page
    assert "All of the stimuli are generated" in page
    assert "reliability" not in page
    assert result["errors"][0]["trained"] < result["errors"][0]["untrained"]


def test_a_report_with_ratings_lists_names_that_match_nothing(stimuli, tmp_path, capsys):
    rows = pq.read_table(stimuli / "models/main/scores.parquet").to_pylist()
    scores = np.array([row["velocity_max"] for row in rows])
    values = 1 + 4 * (scores - scores.min()) / np.ptp(scores)
    lines = [
        f"{r['stimulus']}.mp4;{who};{v}" for r, v in zip(rows, values, strict=True) for who in "ab"
    ]
    (tmp_path / "r.csv").write_text("\n".join(["Video;Rater;Rating", "<img src=x>;a;3", *lines]))
    result = answer(capsys, "compare", stimuli, "--ratings", tmp_path / "r.csv")
    assert result["unmatched"] == ["<img src=x>"]
    assert "&lt;img src=x&gt;" in (stimuli / "report.html").read_text()
    planted = next(row for row in result["correlations"] if row["predictor"] == "velocity_max")
    assert (planted["r"], planted["paper_r"]) == pytest.approx((1, 0.145))


def test_a_users_own_checkpoints_score(stimuli, tmp_path, capsys, refused):
    for path in sorted((stimuli / "test").iterdir())[1:]:
        path.unlink()
    files = [tmp_path / "a.pth", tmp_path / "b.pth"]
    for file in files:
        torch.save({"model_state_dict": DPINet(4).state_dict()}, file)
    table = pq.read_table(answer(capsys, "score", stimuli, "--weights", *files)["scores"])
    assert table["disagreement_at100_k4"][0].as_py() > 0
    answer(capsys, "compare", stimuli, "--model", "own")
    assert "a.pth, b.pth" in (stimuli / "report.html").read_text()
    assert "other weights" in refused("physion", "score", stimuli, "--weights", files[0])


def test_a_models_emptied_settings_are_named(stimuli, refused):
    (settings,) = stimuli.glob("*/main/settings.toml")
    settings.write_text("")
    assert f"{settings} has no preset" in refused("physion", "compare", stimuli)


def test_a_video_shows_every_frame_at_30_a_second(tmp_path):
    physion.generate(tmp_path, test=1, train=0, scenarios=["drape"], videos=True)
    (video,) = (tmp_path / "videos").iterdir()
    frames = imageio.imread(video, plugin="FFMPEG")
    assert (len(frames), imageio.immeta(video, plugin="FFMPEG")["fps"]) == (151, 30)
    assert (np.abs(frames[0].astype(int) - frames[60]).max(-1) > 40).mean() > 0.01


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "SET", "--width", 9], "was started with width = 8"),
        (["train", "SET", "--model", "b", "--steps", 150], "multiple of 200"),
        (["train", "SET", "--model", "b", "--scenario", "link"], "0 link trials"),
        (["train", "SET", "--model", "../b"], "cannot be named"),
        (["score", "SET", "--model", "mian"], "did you mean main"),
        (["compare", "SET", "--ratings", "nowhere.csv"], "there is no nowhere.csv"),
        (["score", "SET", "--weights", "nowhere.pth"], "there is no nowhere.pth"),
        (["compare", "SET", "--ratings", "lost.csv", "--ratings", "SET"], "there is no lost.csv"),
        (["compare", "elsewhere"], "holds no stimuli"),
        (["convert", "SET"], "holds no .hdf5"),
        (["generate", "--scenarios", "bounce"], "scenarios cannot be"),
        (["scroe"], "did you mean score"),
    ],
)
def test_mistakes_are_explained_and_change_nothing(finished, refused, arguments, cause):
    before = contents(finished / "set")
    assert cause in refused("physion", *(finished / "set" if a == "SET" else a for a in arguments))
    assert contents(finished / "set") == before
