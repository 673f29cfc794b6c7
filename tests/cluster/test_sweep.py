import json
import shutil

import pytest
from support.commands import contents, outcome, run_flywill

import flywill
from flywill.cluster.sweep_plan import plan_sweep
from flywill.cluster.sweeps import actors_each
from flywill.storage.folder import Folder

FAILING = """
from flywill.drives.base import Drive

class Brittle(Drive):
    def reward(self, steps):
        import ray
        if ray.is_initialized():  # so that its rehearsal passes
            raise RuntimeError("no luck")
        return steps.next_features[:, 0]
"""
STUDY = """
seeds = [3]
[train]
preset = "smoke"
decisions = 64
[assay]
rollouts = 1
minutes = 0.01
"""


def test_a_sweep_goes_past_a_failure_and_skips_what_is_done(reference_run, tmp_path):
    (tmp_path / "brittle.py").write_text(FAILING)
    (tmp_path / "study.toml").write_text(STUDY)
    out = tmp_path / "sweep"
    arguments = "sweep", tmp_path / "study.toml", "--out", out, "--device", "cpu", "--json"
    arguments += "--controls", "untrained", "--drives", "diayn"
    done = run_flywill(*arguments, f"{tmp_path}/brittle.py:Brittle", "--actors", 1, status=1)
    assert done.stderr.startswith("sweep: 3 of 3 members have work left")
    assert "[diayn-seed3] rollout 4" in done.stderr
    ((name, why),) = json.loads(done.stdout)["failed"].items()
    assert (name, "no luck" in why) == ("brittle-seed3", True)
    assert outcome(out / "diayn-seed3") == outcome(reference_run)
    page = (out / "report.html").read_text()
    assert page.count("On the ball, after") == 2

    before = contents(out / "diayn-seed3")
    assert run_flywill(*arguments).stderr.startswith("sweep: 0 of 2 members")
    assert contents(out / "diayn-seed3") == before


def test_the_papers_study_is_estimated_and_nothing_is_written(tmp_path):
    plan = flywill.sweep(tmp_path / "sweep", train={"preset": "paper"}, dry_run=True)
    hours = {member["name"]: member["core_hours"] for member in plan["members"]}
    assay = 9 * 18_000 * 0.036 / 3600
    assert len(hours) == 23
    assert hours["diayn-seed0"] == pytest.approx(50e6 * (0.0485 + 0.00335) / 3600 + assay)
    assert hours["odor-seed0"] - assay == pytest.approx((hours["diayn-seed0"] - assay) / 5)
    assert hours["untrained-skill-seed0"] == pytest.approx(assay)
    assert not (tmp_path / "sweep").exists()


def test_a_member_has_its_own_seeds_settings_and_assays(tmp_path):
    member = '[[member]]\nname = "long"\nseeds = [1, 2]\ntrain = {drive = "rnd", decisions = 900}\n'
    member += "assay = [{at = 0}, {minutes = 1}]"
    (tmp_path / "study.toml").write_text(STUDY + member)
    members = flywill.sweep(tmp_path / "out", config=tmp_path / "study.toml", dry_run=True)[
        "members"
    ]
    assert [member["name"] for member in members] == ["long-seed1", "long-seed2"]
    assert members[0]["core_hours"] == pytest.approx((900 * 49.17 + 606 * 36) / 3.6e6)


@pytest.mark.parametrize(("preset", "actors"), [("quick", 8), ("paper", 64)])
def test_a_drive_with_many_short_episodes_takes_no_more_actors(tmp_path, preset, actors):
    flags = {"drives": ["diayn", "csf"], "train": {"preset": preset}}
    assert actors_each(plan_sweep(Folder(tmp_path), None, flags)) == actors


def test_long_episodes_take_no_more_actors_than_there_are_episodes(tmp_path):
    rollout = {"episodes": 4, "episodes_per_unit": 1, "warmup_episodes": 1}
    flags = {"drives": ["ngu"], "train": {"episode_decisions": 1000, "rollout": rollout}}
    assert actors_each(plan_sweep(Folder(tmp_path), None, flags)) == 4


def test_an_assay_of_all_skills_is_estimated_with_a_rollout_for_each(tmp_path):
    work = {"train": {"decisions": 0}, "assay": {"skills": "all"}}
    plan = flywill.sweep(tmp_path, drives=["diayn"], dry_run=True, **work)
    assert plan["core_hours"] == pytest.approx(50 * 18_000 * 0.036 / 3600)


@pytest.mark.parametrize(
    ("change", "cause"), [({"decisions": 48}, "64 decisions already"), ({"grooming": "a"}, "groom")]
)
def test_a_finished_member_is_not_reported_under_other_settings(
    reference_run, tmp_path, change, cause
):
    shutil.copytree(reference_run, tmp_path / "diayn-seed3")
    members = {"drives": ["diayn"], "seeds": [3], "dry_run": True}
    flywill.sweep(tmp_path, train={"decisions": 49}, **members)  # its last rollout began at 48
    with pytest.raises(flywill.FlywillError, match=cause):
        flywill.sweep(tmp_path, train=change, **members)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('drives = ["diayn", "rmd"]', "rmd-seed0: unknown drive 'rmd': did you mean rnd"),
        ('drives = ["mine.py:Mine"]', "runs only if you name it yourself"),
        ("seeds = [1, 1]", "list each only once"),
        ("[train]\nseed = 2", "list seeds"),
        ("[assay]\nminutse = 2", "did you mean minutes"),
        ("[assay]\nat = 900000", "no policy at 900000"),
        ("[[member]]\nname = '../up'", "cannot be '../up'"),
        ("[[member]]\nname = 'a'\ntrain = {seed = 5}", "list seeds"),
        ("drives = ['ngu']\nassay = {skills = [1]}", "no numbered skills"),
        ("drives = ['diayn']\nassay = {skills = [1, 2], rollouts = 1}", "cannot cover 2 skills"),
        ("[train]\ngrooming = 'absent.csv'", "absent.csv"),
        ("drivs = []", "did you mean drives"),
    ],
)
def test_a_mistake_stops_the_sweep_before_it_starts(tmp_path, refused, text, cause):
    (tmp_path / "study.toml").write_text(text)
    assert cause in refused("sweep", tmp_path / "study.toml", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
