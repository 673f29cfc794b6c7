"""The manual's commands and examples run, at small sizes, and its links lead somewhere."""

import re
import shlex
from contextlib import chdir, suppress
from functools import cache
from glob import glob
from pathlib import Path

import nibabel
import numpy as np
import pytest
import torch
from support.cohorts import individual
from support.fly_files import write_fictrac, write_nwb

from flywill import FlywillError, api, physion
from flywill.cli import main
from flywill.cluster.session import ray_session
from flywill.drives.physion import DPINet
from flywill.evaluation.rendering import opengl
from flywill.storage.run import MILESTONES

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
# Later pages use the runs that the first one makes. test_own_drive.py follows its own page.
FOLLOWED = sorted(
    (page for page in PAGES if page.stem != "own-drive"), key=lambda p: p.stem != "getting-started"
)
OTHER_PROGRAMS = {"make", "pip", "source", "dandi", "python", ".ci/run"}


def small_training(given):
    decisions = given.get("decisions")
    rollouts = 1 if decisions is None else (int(decisions) > 0) + (int(decisions) > 200_000)
    rollout = {"episodes": 2, "warmup_episodes": 2}
    small = {"preset": "smoke", "physics": "fast", "rollout": rollout, "actors": 1}
    return small | {"decisions": 8 * rollouts}


SMALLER = {
    (api, "train"): small_training,
    (api, "assay"): lambda given: (
        {"minutes": 0.01, "rollouts": len(given.get("skills", [0]))}
        | ({"at": 0} if int(given.get("at", 0)) in MILESTONES else {})
    ),
    (api, "watch"): lambda given: {"seconds": 0.1},
    (api, "success"): lambda given: {"episodes": 1, "physics": "fast"},
    (api, "sweep"): lambda given: {"dry_run": True},  # cluster/test_sweep.py runs one
    (api, "analyse"): lambda given: {"nulls": 2},
    (physion, "generate"): lambda given: {"test": 2, "train": 2, "scenarios": ["drop"]},
    (physion, "train"): lambda given: {"preset": "smoke", "width": 2},
    (physion, "score"): lambda given: {"grid": [100], "deltas": [5]},
}


def shrunk(function, changes):
    return lambda *arguments, **given: function(*arguments, **given | changes(given))


def write_what_readers_bring():
    """All synthetic."""
    walk = individual(0, 0.5, minutes=2)
    write_fictrac("fly.dat", walk)
    Path("000727/sub").mkdir(parents=True)
    volumes = np.random.default_rng(0).standard_normal((225, 8, 6, 4), np.float32)
    write_nwb(Path("000727/sub/fly-087.nwb"), walk, volumes)
    labels = nibabel.Nifti1Image(np.tile([83.0, 38], (2, 2, 1)), np.eye(4))
    nibabel.save(labels, "jrc2018f_2010roiCal_invFDACal.nii.gz")
    torch.save(DPINet(4).state_dict(), "net_best.pth")
    Path("study").symlink_to(ROOT / "study")
    Path("answers").mkdir()
    rows = (f"generated_drop_test_seed0_000{i},ann,{1 + 4 * i}\n" for i in (0, 1))
    Path("answers/ratings.csv").write_text("stimulus,rater,rating\n" + "".join(rows))


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with (
        ray_session("local"),
        pytest.MonkeyPatch.context() as patch,
        chdir(tmp_path_factory.mktemp("docs")),
    ):
        for (module, name), changes in SMALLER.items():
            patch.setattr(module, name, shrunk(getattr(module, name), changes))
        for name in "train", "assay":
            patch.setattr(api.demonstration, name, getattr(api, name))
        write_what_readers_bring()
        yield


@cache
def can_film():
    with suppress(FlywillError), opengl():
        return True
    return False


def follow(line):
    line = re.sub(r"^ray job submit .* -- python -m ", "", line).replace("s3://BUCKET", "bucket")
    program, *words = shlex.split(line, comments=True)
    if program not in OTHER_PROGRAMS and (can_film() or not {"watch", "study"} & {*words}):
        words = [word for word in words if can_film() or word != "--videos"]
        arguments = [match for word in words for match in sorted(glob(word)) or [word]]
        assert (program, main(arguments)) == ("flywill", 0), line


def blocks(page):
    return re.findall(r"```(sh|python|toml)\n(.*?)```", page.read_text(), re.S)


def test_the_manual_can_be_followed(desk):
    for page in FOLLOWED:
        for kind, text in blocks(page):
            if kind == "python":
                exec(compile(text, str(page), "exec"), {})
            elif kind == "toml":
                Path(re.match(r"# (\S+)", text)[1]).write_text(text)
            else:
                for line in filter(None, text.splitlines()):
                    follow(line)
    assert len(glob("runs/*/report.html") + glob("physion*/report.html")) >= 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
