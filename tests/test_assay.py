import json
import os
import pickle
import re
import shutil
import signal
import sys
from html.parser import HTMLParser

import imageio.v2 as imageio
import numpy as np
import pyarrow as pa
import pytest
import torch
from support.commands import background, run_flywill, wait_until

import flywill
from flywill.cluster.assays import rollouts_at_once
from flywill.evaluation.assay import Assay
from flywill.evaluation.ball_rollout import BallRollout
from flywill.evaluation.pilot import load_trained
from flywill.evaluation.planning import plan_assay
from flywill.evaluation.settings import AssaySettings
from flywill.storage.run import Run
from flywill.worlds.ball import Ball
from flywill.worlds.interface import Primitive

WIDTHS = {
    "input_embedding": 360,
    "actor_lstm_hidden": 256,
    "critic_lstm_hidden": 256,
    "policy_hidden": 128,
    "value_hidden": 128,
    "proprioception": 100,
}


def planned(run, **settings):
    policy = Run(run).policy_at(settings.get("at"))
    return load_trained(policy), *plan_assay(policy, AssaySettings.parse(settings))


def record_here(run, **settings):
    """An assay without Ray."""
    agent, plan, count = planned(run, **settings)
    assay = Assay.planned(Run(run), plan)
    assay.save_plan()
    for index in range(count):
        with assay.recorder(index) as append:
            rollout = BallRollout(agent, Ball(), plan, index)
            while rollout.place():
                append(rollout.walk(5))
    return assay


def test_the_default_is_nine_half_hours_of_the_latest_policy(reference_run):
    _, plan, count = planned(reference_run)
    assert (count, plan.decisions, plan.trained_decisions, plan.skills) == (9, 18_000, 64, None)


@pytest.mark.parametrize(
    ("settings", "skills"),
    [
        ({"skills": ["all"]}, list(range(50))),
        ({"skills": ["7,3"]}, [7, 3]),
        ({"skills": [7, 3], "rollouts": 3}, [7, 3, 7]),
    ],
)
def test_skills_are_taken_in_turn(settings, skills, reference_run):
    _, plan, count = planned(reference_run, **settings)
    assert [plan.skill_of(index) for index in range(count)] == skills


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"skills": [50]}, "choose from 0 to 49"),
        ({"skills": "all", "rollouts": 9}, "cannot cover 50 skills"),
        ({"skills": ["some"]}, "^skills cannot be"),
        ({"at": 20}, "choose from 0, 64"),
        ({"minutes": 0}, "minutes cannot be"),
    ],
)
def test_an_impossible_assay_is_refused_before_it_starts(settings, cause, run):
    with pytest.raises(flywill.FlywillError, match=cause):
        flywill.assay(run, **settings)
    assert not (run / "assays").exists()


@torch.no_grad()
def test_recorded_layers_are_those_of_one_unbroken_pass_of_the_network(run):
    recording = record_here(run, minutes=0.02, skills=[7]).recording(0)
    assert {name: recording.activity(name).shape for name in WIDTHS} == {
        name: (12, width) for name, width in WIDTHS.items()
    }
    np.testing.assert_allclose(recording.activity("time_s"), np.arange(12) / 10)
    np.testing.assert_allclose(recording.times_s, np.arange(1, 61) / 50)
    assert recording.yaw_deg_s.std() > 1

    policy, joints = planned(run)[0].policy, torch.tensor(recording.activity("proprioception"))
    features = policy.encoder(
        torch.zeros(12, 2, 623, dtype=torch.uint8), torch.zeros(12, 2), joints
    )
    expected = {"input_embedding": torch.cat([features, torch.eye(50)[[7] * 12]], 1)}
    for branch, lstm, hidden in [
        (policy.actor, "actor_lstm_hidden", "policy_hidden"),
        (policy.critic, "critic_lstm_hidden", "value_hidden"),
    ]:
        expected[lstm] = branch.lstm(expected["input_embedding"])[0]
        expected[hidden] = branch.mlp(expected[lstm])
    expected["value"] = policy.critic.output(expected["value_hidden"])[:, 0]
    for name, values in expected.items():
        np.testing.assert_allclose(recording.activity(name), values, atol=1e-5, err_msg=name)
    assert (features[:, 144:146] < 0).all()  # no odour is below the training mean


def test_a_divergence_on_the_ball_is_flagged_and_the_rollout_goes_on(reference_run):
    agent, plan, _ = planned(reference_run, minutes=0.01)
    ball, samples = Ball(), iter(range(1000))
    ball.on_sample = lambda: next(samples) == 11 and ball.data.qvel.fill(np.nan)
    stretch = BallRollout(agent, ball, plan, 0).walk(100)
    assert stretch.activity["diverged"].to_pylist() == [False, False, True, False, False, False]
    yaw = stretch.ball["yaw_deg_s"].to_numpy()
    assert np.isfinite(yaw).all()
    assert yaw.reshape(6, 5).any(axis=1).tolist() == [True, True, False, True, True, True]


@pytest.mark.parametrize("horizon", [0, 4])
def test_a_rollout_handed_on_after_every_decision_is_the_unbroken_one(reference_run, horizon):
    agent, plan, _ = planned(reference_run, minutes=0.05)
    agent = agent._replace(skills=agent.skills.model_copy(update={"horizon": horizon}))
    whole, parts, place = BallRollout(agent, Ball(), plan, 0).walk(100), [], None
    for _ in range(plan.decisions):
        rollout = BallRollout(agent, Ball(), plan, 0, place)
        parts.append(rollout.walk(1))
        place = pickle.loads(pickle.dumps(rollout.place()))
    assert place is None
    assert set(whole.activity["action"].to_pylist()) > {Primitive.GROOM}
    assert list(map(pa.concat_tables, zip(*parts, strict=True))) == list(whole)


@pytest.mark.parametrize(("cores", "at_once"), [(1, 1), (4, 4), (5, 9), (8, 9), (64, 9)])
def test_nine_rollouts_leave_no_core_idle_for_a_last_round(cores, at_once):
    assert rollouts_at_once(9, cores) == at_once


def test_an_interrupted_assay_keeps_its_finished_rollouts(run, tmp_path):
    arguments = ("assay", run, "--rollouts", 5, "--minutes", 0.05, "--at", 0, "--json")
    two_cores = os.environ | {"LOKY_MAX_CPU_COUNT": "2"}  # or all five might end at once
    with background(*arguments, log=tmp_path / "log", env=two_cores) as driver:
        wait_until(lambda: list(run.glob("assays/*/*.ball.parquet")), driver)
        driver.send_signal(signal.SIGINT)
        assert driver.wait(120) == 130
    assert "Traceback" not in (tmp_path / "log").read_text()
    kept = {path: path.stat().st_mtime_ns for path in run.glob("assays/*/rollout*")}
    assert 2 <= len(kept) < 10

    result = json.loads(run_flywill(*arguments).stdout)
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    assert [row["rollout"] for row in result["rollouts"]] == [0, 1, 2, 3, 4]
    assert len({row["skill"] for row in result["rollouts"]}) > 1

    assay = flywill.load_assay(result["assay"])
    agent, plan, _ = planned(run, minutes=0.05, at=0)
    again = BallRollout(agent, Ball(), plan, 4).walk(100).ball
    assert (assay.plan, plan.trained_decisions) == (plan, 0)
    np.testing.assert_array_equal(assay.recording(4).yaw_deg_s, again["yaw_deg_s"])


def test_the_report_is_one_offline_page_in_which_users_text_stays_text(run, tmp_path):
    assay = record_here(run, minutes=0.02, rollouts=2)
    odd = shutil.copytree(run, tmp_path / "<script>$a_{$", ignore=shutil.ignore_patterns("assays"))
    page = flywill.report(run, odd, out=tmp_path / "out", threshold=1).read_text()

    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    images = [attributes for tag, attributes in tags if tag == "img"]
    assert [image["alt"] for image in images] == [
        "Cohorts side by side", "Learning curves", "Turn counts and bias", "Paths", "Yaw traces",
        "What each skill does", "Sum and difference", "Learning curves",
    ]  # fmt: skip
    assert all(image["src"].startswith("data:image/png") for image in images)
    assert not {tag for tag, _ in tags} & {"script", "link"}
    assert "&lt;script&gt;" in page
    assert str(tmp_path) not in page
    row = flywill.assay(run, minutes=0.02, rollouts=2, threshold=1)["rollouts"][1]
    assert row["left"] + row["right"] > 0
    cells = ["rollout 1", assay.recording(1).activity("skill")[0], row["left"], row["right"]]
    assert re.search(r"\s*".join(f"<td>{cell}</td>" for cell in cells), page)


def test_a_report_does_not_overwrite_other_kinds_of_file(run):
    with pytest.raises(flywill.FlywillError, match=r"ending in \.html"):
        flywill.report(run, out=run / "settings.toml")


@pytest.mark.parametrize(
    ("world", "physics"), [("arena", "exact"), ("arena", "fast"), ("ball", "fast")]
)
def test_watch_films_the_fly_beside_its_eyes(world, physics, run):
    policy = Run(run).latest()
    Run(run).save(policy._replace(settings=policy.settings | {"physics": physics}), [])
    try:
        path = flywill.watch(run, world=world, seconds=0.2, skill=3)
    except flywill.FlywillError as error:
        if "OpenGL" not in str(error):
            raise
        pytest.skip(str(error))
    frames = np.array(imageio.mimread(path), float)
    assert frames.shape == (10, 480, 864, 3)
    assert np.abs(frames[-1, 100:, :640] - frames[0, 100:, :640]).max() > 50
    sky_in_left_eye = frames[0, 50:100, 720:780].mean()
    assert sky_in_left_eye > 150 if world == "arena" else sky_in_left_eye < 10


@pytest.mark.skipif(sys.platform != "linux", reason="EGL is used on Linux alone")
def test_watch_names_the_package_when_opengl_is_missing(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco.egl", None)
    with pytest.raises(flywill.FlywillError, match="libegl1"):
        flywill.watch(run)
    assert not list(run.glob("*.mp4*"))
