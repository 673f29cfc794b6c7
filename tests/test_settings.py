import json
import tomllib
from collections import Counter

import pytest
from support.commands import contents

from flywill import FlywillError
from flywill.actors.units import RolloutSettings
from flywill.cli import main
from flywill.cluster.runs import open_for_training
from flywill.cluster.settings import given_values, new_settings
from flywill.drives.registry import DRIVES
from flywill.storage.run import Run
from flywill.worlds.grooming import GROOMING_DOFS


def test_the_paper_preset_is_the_published_schedule():
    paper = new_settings({"preset": "paper"})
    ppo, drive = paper.ppo, paper.drive_update
    assert (paper.decisions, paper.physics, paper.obstacles) == (50_000_000, "exact", (12, 50))
    assert paper.rollout.episodes * paper.episode_decisions == 204_800
    assert (ppo.epochs, ppo.learning_rate, ppo.gamma, ppo.gae_lambda) == (10, 3e-4, 0.99, 0.95)
    assert (ppo.clip, ppo.value_weight, ppo.entropy_weight, ppo.target_kl) == (0.2, 0.5, 1e-3, 0.03)
    assert (drive.steps, drive.batch_size, drive.learning_rate) == (1, 128, 1e-4)


def test_flags_win_over_the_file_which_wins_over_the_preset(tmp_path):
    config = tmp_path / "mine.toml"
    config.write_text('preset = "smoke"\nseed = 4\n[ppo]\nepochs = 7\ngamma = 0.5\n')
    settings = new_settings(given_values(config, {"ppo": {"gamma": "0.25"}}))
    assert (settings.seed, settings.ppo.epochs, settings.ppo.gamma) == (4, 7, 0.25)
    assert settings.ppo.minibatch_episodes == 2


def test_saved_settings_are_complete_and_serve_as_a_config(reference_run):
    path = reference_run / "settings.toml"
    saved = tomllib.loads(path.read_text())
    assert saved.pop("format_version") == 1
    assert (saved["seed"], saved["drive_options"], saved["obstacles"]) == (
        3,
        {"skills": 50, "width": 300},
        [12, 50],
    )
    assert set(saved["learner"]) == {"threads", "precision"}
    assert new_settings(given_values(path, {})).to_values() == saved


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--drive", "dyain"], "unknown drive 'dyain': did you mean diayn?"),
        (["--ppo.epoch", "3"], "did you mean --ppo.epochs?"),
        (["--preset", "quik"], "preset cannot be 'quik'"),
        (["--decisions", "-5"], "decisions cannot be '-5'"),
        (["--ppo.gamma", "nan"], "ppo.gamma cannot be"),
        (["--drive-options", "skils=4"], "did you mean skills?"),
        (["--actors", "0"], "actors cannot be"),
        (["--obstacles", "5"], "obstacles"),
        (["--grooming", "absent.csv"], "absent.csv"),
        (["--config", "absent.toml"], "absent.toml"),
    ],
)
def test_a_mistake_gets_one_line_and_creates_nothing(arguments, cause, refused, tmp_path):
    assert cause in refused("train", "--out", tmp_path / "new", *arguments)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[ppo]\nepocs = 3", "unknown setting ppo.epocs: did you mean ppo.epochs?"),
        ("epochs = 3", "did you mean ppo.epochs?"),
        ("drive = diayn", "not valid TOML"),
        ("ppo = 3", "ppo cannot be 3"),
        ("seed = " + "[" * 5000, "nested too deeply"),
        ("format_version = 2", "upgrade flywill"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_in_the_file_gets_one_line(text, cause, refused, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    assert cause in refused("train", "--out", tmp_path / "new", "--config", tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--drive", "rnd"], "drive = diayn, not rnd"),
        (["--drive", "dyain"], "unknown drive"),
        (["--seed", "4"], "seed = 3, not 4"),
        (["--preset", "paper"], "preset = smoke, not paper"),
        (["--ppo.epochs", "3"], "ppo.epochs = 2, not 3"),
        (["--drive-options", "skills=4"], "drive_options.skills = 50, not 4"),
    ],
)
def test_different_settings_leave_an_existing_run_untouched(arguments, cause, refused, run):
    before = contents(run)
    assert cause in refused("train", "--out", run, "--decisions", 999, *arguments)
    assert contents(run) == before


def test_settings_edited_by_hand_are_noticed(refused, run):
    path = run / "settings.toml"
    path.write_text(path.read_text().replace("seed = 3", "seed = 4"))
    assert "put back seed = 3" in refused("train", "--out", run)


@pytest.mark.parametrize(
    "command", [("train", "--decisions", 999, "--out"), ("status",), ("assay",)]
)
@pytest.mark.parametrize("damage", ["cut", "flip", "header", "empty"])
def test_a_damaged_checkpoint_gets_one_line_and_is_left_as_it_is(command, damage, refused, run):
    path = run / "checkpoints" / "000000000064.safetensors"
    good = path.read_bytes()
    path.write_bytes(
        {
            "cut": good[:-100],
            "flip": good[:-100] + bytes([good[-100] ^ 1]) + good[-99:],
            "header": good.replace(b'\\"rollouts\\": 4', b'\\"rollouts\\": 5'),
            "empty": b"",
        }[damage]
    )
    before = contents(run)
    assert f"{path} is damaged: restore it, or delete it to go back to decision 48" in refused(
        *command, run
    )
    assert contents(run) == before


def test_folders_that_are_not_runs_are_refused(refused, tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    assert "is not a run" in refused("train", "--out", tmp_path)
    assert "is not a run" in refused("report", tmp_path)
    assert "did you mean train?" in refused("trian")
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_folder_with_some_other_settings_file_is_not_taken_for_a_run(refused, tmp_path):
    (tmp_path / "settings.toml").write_text('drive = "rnd"')
    before = contents(tmp_path)
    for command in (("train", "--out"), ("status",), ("report",)):
        assert "not as `flywill train` wrote it" in refused(*command, tmp_path)
    assert contents(tmp_path) == before
    assert "is not a run" in refused("status", "~nobody-of-this-name/run")


def test_a_run_keeps_its_own_copy_of_a_grooming_recording(tmp_path):
    def record(path, angle):
        path.write_text("\n".join(map(",".join, [GROOMING_DOFS, [angle] * 17, [angle] * 17])))
        return {"grooming": str(path)}

    def groomed_with(given):
        with open_for_training(Run(tmp_path / "run"), given) as opened:
            return opened.grooming.angles_rad.mean()

    first = record(tmp_path / "first.csv", "0.5")
    assert groomed_with(first) == 0.5
    (tmp_path / "first.csv").unlink()
    assert groomed_with(first) == groomed_with({}) == 0.5
    assert groomed_with(record(tmp_path / "moved.csv", "0.5")) == 0.5
    with pytest.raises(FlywillError, match="not the grooming recording"):
        groomed_with(record(tmp_path / "first.csv", "0.25"))


@pytest.mark.parametrize("size", [1, 2, 5, 64])
def test_units_cover_a_rollout_once_and_in_order(size):
    for episodes in range(1, 80):
        units = RolloutSettings(episodes=episodes, episodes_per_unit=size).units(1)
        assert [index for unit in units for index in unit.episodes] == list(range(episodes))
        assert all(1 <= len(unit.episodes) <= size for unit in units)


def test_a_drive_changes_the_quick_preset_alone_and_the_user_has_the_last_word():
    def members(**given):
        return new_settings({"drive": "max", **given}).drive_options["members"]

    assert (members(preset="paper"), members(), members(drive_options={"members": 3})) == (32, 8, 3)


@pytest.mark.parametrize("drive", DRIVES)
def test_every_drive_has_the_published_schedule_and_valid_quick_settings(drive):
    paper, quick = (new_settings({"drive": drive, "preset": name}) for name in ("paper", "quick"))
    rows = {"diayn": 128, "vic": 512, "valor": 128}.get(drive, 256)
    assert paper.drive_update.model_dump() == {
        "steps": 1,
        "batch_size": rows,
        "learning_rate": 1e-4,
    }
    assert quick.drive_update.steps > 1


def test_the_list_of_drives_gives_family_skills_and_source(capsys):
    assert main(["drives", "--json"]) == 0
    drives = {drive["name"]: drive for drive in json.loads(capsys.readouterr().out)}
    families = Counter(drive["family"] for drive in drives.values())
    assert families == {"curiosity": 7 + 2, "entropy": 3, "competency": 10 + 3, "control": 1}
    assert (drives["diayn"]["skills"], drives["icm"]["skills"]) == ("50 one-hot", "none")
    assert all(drive["source"] for drive in drives.values())
