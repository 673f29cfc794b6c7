"""Sets of flies, from synthetic miniatures of the DANDI files and synthetic arrays."""

import csv
import json

import h5py
import nibabel
import numpy as np
import pyarrow.parquet as pq
import pytest
from support.cohorts import individual
from support.commands import contents, run_flywill
from support.fly_files import RATE_HZ, SHAPE, rotations, write_nwb

import flywill
from flywill.datasets.imaging import on_grid, read_regions
from flywill.evaluation import fly_set


@pytest.fixture
def labels(tmp_path):
    """At half the imaging's resolution. The regions lie in its planes 2 and 3."""
    volume = np.zeros((4, 3, 2))
    volume[3, :2, 1], volume[0, 1, 1] = 83, 38
    nibabel.save(nibabel.Nifti1Image(volume, np.eye(4)), tmp_path / "labels.nii.gz")
    return tmp_path / "labels.nii.gz"


@pytest.fixture
def miniature(tmp_path):
    walk = individual(0, 0.5, minutes=5)
    volumes = np.random.default_rng(0).standard_normal((564, *SHAPE), np.float32)
    return write_nwb(tmp_path / "fly.nwb", walk, volumes), walk, volumes


def test_nwb_gives_the_ball_in_radians_and_the_labelled_voxels(miniature, labels, tmp_path):
    path, walk, volumes = miniature
    with h5py.File(path, "r+") as file:  # reading a plane without labels would now fail
        brain = file["processing/ophys/TwoPhotonSeriesFunctionalGreenProcessed/data"]
        for plane in (0, 1):
            brain.id.write_direct_chunk((0, 0, 0, plane), b"not gzip")
    flywill.flies(path, out=tmp_path / "set", radius_mm=4.5, labels=labels)
    (fly,) = flywill.load_flies(tmp_path / "set").recordings()
    np.testing.assert_allclose(fly.yaw_deg_s, walk.yaw_deg_s)
    np.testing.assert_allclose(fly.forward_mm_s, walk.forward_mm_s)
    left, right = volumes[:, 6:, :4, 2:].reshape(564, -1), volumes[:, :2, 2:4, 2:].reshape(564, -1)
    times_s, voxels = fly.timed_activity("region")
    np.testing.assert_allclose(times_s, (np.arange(564) + 0.5) / RATE_HZ)
    for found, expected in ((voxels[:, :16], left), (voxels[:, 16:], right)):
        np.testing.assert_array_equal(np.unique(found, axis=1), np.unique(expected, axis=1))


def test_imaging_may_have_timestamps_and_start_late(miniature, labels, tmp_path):
    _, walk, volumes = miniature
    path = write_nwb(
        tmp_path / "late.nwb", walk, volumes[:200], {"timestamps": 60 + np.arange(200.0)}
    )
    flywill.flies(path, out=tmp_path / "set", radius_mm=4.5, labels=labels)
    assert flywill.load_flies(tmp_path / "set").recordings()[0].covered_s == (60, 260)


def test_a_fly_is_read_again_only_when_something_changed(miniature, labels, tmp_path, monkeypatch):
    path, reads, read = miniature[0], [], fly_set.read_fly
    monkeypatch.setattr(fly_set, "read_fly", lambda *given: reads.append(1) or read(*given))
    for changes, total in (({}, 1), ({"threshold": 9}, 1), ({"regions": (38, 83)}, 2)):
        flywill.flies(path, out=tmp_path / "set", radius_mm=4.5, labels=labels, **changes)
        assert len(reads) == total
    (tmp_path / "moved").mkdir()
    path = path.rename(tmp_path / "moved" / path.name)
    flywill.flies(path, out=tmp_path / "set", radius_mm=4.5)
    assert len(reads) == 2


def test_a_later_command_loses_neither_imaging_nor_a_fly(miniature, labels, tmp_path):
    (path, _, volumes), given = miniature, {"out": tmp_path / "set", "radius_mm": 4.5}
    flywill.flies(path, labels=labels, **given)
    before = contents(tmp_path / "set")
    flywill.flies(path, threshold=150, **given)
    with pytest.raises(flywill.FlywillError, match="give --labels again"):
        flywill.flies(path, **given | {"radius_mm": 5})
    (tmp_path / "day2").mkdir()
    namesake = write_nwb(tmp_path / "day2" / "fly.nwb", individual(1, 0.5, minutes=4), volumes)
    with pytest.raises(flywill.FlywillError, match="another fly named fly"):
        flywill.flies(namesake, labels=labels, **given)
    assert contents(tmp_path / "set") == before


def test_a_namesake_of_the_same_size_is_refused_and_a_moved_file_is_not(tmp_path):
    given = {"out": tmp_path / "set", "radius_mm": 4.5}
    for day in (1, 2):
        (tmp_path / str(day)).mkdir()
        np.savez(tmp_path / f"{day}/fly.npz", rotations_rad=np.full((99, 3), day / 99), rate_hz=50)
    first = flywill.flies(tmp_path / "1/fly.npz", **given)
    with pytest.raises(flywill.FlywillError, match="another fly named fly"):
        flywill.flies(tmp_path / "2/fly.npz", **given)
    assert flywill.flies((tmp_path / "1/fly.npz").rename(tmp_path / "fly.npz"), **given) == first


def test_the_real_atlas_has_the_known_voxels_on_the_imaging_grid(real_data):
    masks = read_regions(real_data / "flies" / "jrc2018f_2010roiCal_invFDACal.nii.gz", (83, 38))
    assert masks.sum((1, 2, 3)).tolist() == [4245, 4751]
    resampled = on_grid(masks, (314, 146, 91))
    assert resampled.sum((1, 2, 3)).tolist() == [11_183, 12_413]
    assert np.flatnonzero(resampled.any((0, 1, 2)))[[0, -1]].tolist() == [45, 79]


def test_wrong_files_get_their_cause_and_change_nothing(miniature, labels, refused, tmp_path):
    def attempt(file, *more):
        return refused(
            "flies", tmp_path / file, *more, "--radius-mm", 4.5, "--out", tmp_path / "set"
        )

    (tmp_path / "text.nwb").write_text("not found")
    h5py.File(tmp_path / "other.nwb", "w").close()
    np.savez(tmp_path / "pickled.npz", rotations_rad=np.array([{}]), rate_hz=50)
    np.savez(tmp_path / "no-rate.npz", rotations_rad=np.zeros((99, 3)))
    before = contents(tmp_path)
    assert "not an HDF5 file" in attempt("text.nwb")
    assert "has no processing/behavior" in attempt("other.nwb")
    assert "no array of numbers named rotations_rad" in attempt("pickled.npz")
    assert "named rate_hz" in attempt("no-rate.npz")
    assert "has the label 5" in attempt("fly.nwb", "--labels", labels, "--regions", 5, 38)
    assert "NIfTI" in attempt("fly.nwb", "--labels", tmp_path / "text.nwb")
    assert "2 files are named fly" in attempt("fly.nwb", tmp_path / "fly.dat")
    assert "is in use" in refused("flies", miniature[0], "--radius-mm", 4.5, "--out", tmp_path)
    assert contents(tmp_path) == before


def test_flies_with_foresight_go_from_arrays_to_a_report_beside_a_run(run, tmp_path):
    for seed in range(4):
        fly = individual(seed, 0.5, minutes=12, planted_s=(-15, -8))
        activity = fly.binned_activity("actor_lstm_hidden")[1]
        sides = {"left": activity[:, :2], "right": activity[:, 2:], "imaging_rate_hz": 1 / 0.532}
        np.savez(tmp_path / f"={seed}$_{{$.npz", rotations_rad=rotations(fly), rate_hz=50, **sides)
    folder = tmp_path / "<b>"
    printed = run_flywill(
        "flies", *tmp_path.glob("*.npz"), "--radius-mm", 4.5, "--out", folder, "--json"
    )
    counts = json.loads(printed.stdout)
    assert counts["left"] + counts["right"] == 4 * 32

    run_flywill("report", run, folder, "--nulls", 19, "--tune", "--out", tmp_path / "page.html")
    page, files = (tmp_path / "page.html").read_text(), tmp_path / "page_files"
    assert "<b>foresight: beyond habit and behaviour</b>" in page
    assert "&lt;b&gt;" in page
    assert page.count("<img") == len(list(files.glob("*.svg")))
    ranking = pq.read_table(files / "ranking.parquet").to_pylist()[0]
    assert (ranking["name"], ranking["neural"] > 0.9) == ("<b>", True)
    assert ranking["bias_spread"] == pytest.approx(
        np.std([f["bias"] for f in counts["flies"]], ddof=1)
    )
    assert ranking["ratio"] == pytest.approx(ranking["neural"] / ranking["behavioural"])
    assert "nested" in pq.read_table(files / "decoding.parquet")["protocol"].to_pylist()
    with (files / "individuals.csv").open() as table:
        assert next(csv.DictReader(table))["individual"] == "'=0$_{$"

    (files / "mine.svg").touch()
    flywill.report(run, out=tmp_path / "page.html")
    assert sorted(path.name for path in files.glob("[!.]*")) == ["1-learning.svg", "mine.svg"]


def test_damage_inside_a_file_is_named(miniature, tmp_path, refused):
    np.savez_compressed(tmp_path / "fly.npz", rotations_rad=np.arange(3000).reshape(-1, 3))
    content = bytearray((tmp_path / "fly.npz").read_bytes())
    content[70:200] = b"\xff" * 130
    (tmp_path / "fly.npz").write_bytes(content)
    assert "is damaged" in refused("turns", tmp_path / "fly.npz", "--radius-mm", 4.5)
    with h5py.File(miniature[0], "a") as file:
        del file["processing/behavior/FicTrac/SpatialSeriesRotationDeltaLabFrame/starting_time"]
    assert "neither timestamps nor a rate" in refused("turns", miniature[0], "--radius-mm", 4.5)


def test_labels_are_never_asked_for_again_where_they_were_not_used(labels, tmp_path):
    np.savez(tmp_path / "a.npz", rotations_rad=np.full((100, 3), 0.02), rate_hz=50)
    flywill.flies(tmp_path / "a.npz", out=tmp_path / "set", radius_mm=4, labels=labels)
    (fly,) = flywill.flies(tmp_path / "a.npz", out=tmp_path / "set", radius_mm=5)["flies"]
    assert fly["mean_forward_mm_s"] == pytest.approx(5)
