"""Reading and packing trials, and the features of their scenes."""

import csv

import h5py
import numpy as np
import pytest
import trimesh
from support.particle_scenes import box
from support.physion_files import FRAMES, thing, unit_box, write_trial

from flywill import FlywillError
from flywill.datasets.physion.names import scenario_of, stimulus_id
from flywill.datasets.physion.packing import pack
from flywill.datasets.physion.sources import choose_split
from flywill.datasets.physion.stimulus import Stimulus
from flywill.datasets.physion.trial import Mesh, read_trial
from flywill.datasets.physion.voxels import voxelise
from flywill.drives.physion.scene_features import scene_features


@pytest.fixture
def packed(tmp_path):
    def through_both_files(*arguments, **options):
        trial = read_trial(write_trial(tmp_path / "trial.hdf5", *arguments, **options))
        return Stimulus.from_bytes(pack(trial, "trial", "collide").to_bytes(), "a trial")

    return through_both_files


def counts(stimulus):
    return [body.particles_m.shape[1] for body in stimulus.bodies]


def solid(mesh):
    return voxelise(Mesh(mesh.vertices, mesh.faces))


@pytest.mark.parametrize(
    ("size", "cells"),
    [
        ((1, 0.01, 1), (20, 1, 20)),
        ((0.1, 0.5, 0.25), (2, 10, 5)),
        ((0.33, 0.49, 0.2), (6, 9, 4)),
        ((0.05, 0.05, 100), (1, 1, 508)),
    ],
)
def test_a_box_fills_the_cells_that_fit_in_it(size, cells):
    vertices, faces = unit_box()
    expected = box(cells, (0, size[1] / 2, 0) - 0.025 * (np.array(cells) - 1))
    assert voxelise(Mesh(vertices * size, faces)) == pytest.approx(expected, abs=1e-5)


def test_a_ball_is_solid_and_a_thin_pipe_is_hollow():
    distances = np.linalg.norm(solid(trimesh.creation.icosphere(radius=0.501)), axis=1)
    lattice = np.linalg.norm(box((20, 20, 20), -0.475), axis=1)
    assert (distances < 0.49).sum() == (lattice < 0.49).sum()
    assert distances.max() < 0.501 + 0.025 * 3**0.5
    pipe = solid(trimesh.creation.annulus(0.295, 0.3, 0.4))
    assert np.hypot(*pipe.T[:2]).min() > 0.25
    assert len(np.unique(np.arctan2(*pipe.T[:2]) // (np.pi / 8))) == 16


def test_particles_follow_their_objects_pose(packed):
    quarter_turn = 0, 0.5**0.5, 0, 0.5**0.5  # about y, which takes +x to -z
    moving = thing(
        7, scale=(0.1, 0.05, 0.05), at=(1, 2, 3), velocity=(1, 0, 0), rotation=quarter_turn
    )
    stimulus = packed([moving])
    positions, velocities, *_ = stimulus.particles(np.array([10]), 1000, None)
    assert positions[0] == pytest.approx(np.array([[1.1, 2.025, 3.025], [1.1, 2.025, 2.975]]))
    assert velocities[0] == pytest.approx(np.array([[1, 0, 0]] * 2), abs=1e-4)
    assert stimulus.step_frames.tolist() == list(range(3, FRAMES, 3))


def test_large_furniture_and_empty_meshes_are_dropped_and_the_rest_is_sampled(packed):
    nothing, large = (np.empty((0, 3)), np.empty((0, 3))), (0.8, 0.8, 0.8)
    stimulus = packed(
        [
            thing(1, "cube", large),
            thing(2, "buddah", large),
            thing(5, "sofa", large),
            thing(6, "house", (20, 20, 20)),
            thing(4, "vase", mesh=nothing),
            thing(9, "stool"),
        ],
        massless=3,
    )
    assert (counts(stimulus), stimulus.distractors) == ([4096, 4096, 0, 0, 0, 64], 3)
    positions, _, objects, _ = stimulus.particles(np.array([3]), 1000, np.random.default_rng(0))
    assert np.bincount(objects).tolist() == [1000, 1000, 64]
    assert len(np.unique(positions[0, :1000], axis=0)) == 1000


def test_the_ramps_exchanged_rows_are_put_back(packed):
    rows = [thing(1), thing(3, "sphere", (0.1, 0.1, 0.1), true_size=(0.2, 1, 0.5))]
    rows.append(thing(2, "ramp_with_platform_30", (0.2, 1, 0.5), true_size=(0.1, 0.1, 0.1)))
    stimulus = packed(rows, collisions=[(4, 2, 3, "enter")])
    assert [body.model for body in stimulus.bodies] == ["cube", "ramp_with_platform_30", "sphere"]
    assert counts(stimulus) == [64, 4 * 20 * 10, 8]
    assert stimulus.collisions.tolist() == [[4, 1, 2, 0]]


def test_missized_meshes_get_the_published_corrections(real_data, tmp_path):
    with (real_data / "physion" / "mesh_scale_factors.csv").open() as file:
        factors = {name: np.array(row, float) for name, *row in list(csv.reader(file))[1::8]}
    factors = {name: factor for name, factor in factors.items() if factor.all()}
    (vertices, faces), size = unit_box(), np.array([0.3, 0.5, 0.2])
    things = [
        thing(row, name, (2, 2, 2), mesh=(vertices * size / 2 / factor, faces), true_size=size)
        for row, (name, factor) in enumerate(factors.items())
    ]
    assert max(factor.max() for factor in factors.values()) > 2
    for mesh in read_trial(write_trial(tmp_path / "trial.hdf5", things)).meshes:
        assert np.ptp(mesh.vertices_m, axis=0) == pytest.approx(size, rel=0.021)


def test_drape_takes_its_motion_and_its_contacts_from_the_particles(packed):
    block, sheet = 0.7 * box((2, 2, 2), 0), 0.7 * box((40, 1, 40), (-1, 0, -1))
    cloth = thing(2, "cloth_square", particles=lambda n: sheet + np.array([0, 0.3 - 0.01 * n, 0]))
    stimulus = packed([thing(6, velocity=(np.nan, 9, 9), particles=lambda n: block), cloth])
    positions, velocities, _, is_cloth = stimulus.particles(np.array([6]), 1000, None)
    assert is_cloth.tolist() == [False] * 8 + [True] * 1600
    assert positions[0, :8] == pytest.approx(box((2, 2, 2), 0), abs=1e-6)
    assert velocities[0, 8:, 1] == pytest.approx(-0.05 / 0.035, abs=1e-4)
    assert not stimulus.bodies[0].velocities_m_s.any()
    # The gap to the block's top, 0.265 - 0.01 n, falls below 0.0525 at frame 22.
    assert stimulus.collisions.tolist() == [[22, 0, 1, 0]]


def fill(path, value):
    return lambda file: file[path].write_direct(np.full(file[path].shape, value))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: file.pop("frames/0007"), "not a whole Physion trial"),
        (lambda file: file.pop("static"), "not a whole Physion trial"),
        (fill("frames/0003/objects/positions", np.nan), "not finite"),
        (fill("frames/0003/objects/rotations", 0), "unit quaternions"),
        (fill("static/mesh/faces_0", 8), "not there"),
        (fill("static/scale", 1e4), "too large"),
        (lambda file: [file.pop(f"frames/{n:04}") for n in range(5, FRAMES)], "5 frames"),
    ],
)
def test_damage_is_named(tmp_path, damage, cause):
    with h5py.File(path := write_trial(tmp_path / "trial.hdf5", [thing(1)]), "r+") as file:
        damage(file)
    with pytest.raises(FlywillError, match=cause):
        pack(read_trial(path), "trial", "collide")


def test_every_real_id_gives_its_scenario(real_data):
    with (real_data / "physion" / "stimulus_ids.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 1200
    for name, scenario, _ in map(dict.values, rows):
        assert scenario_of(name, ["Collide"]) == scenario
        recoloured = f"{name[:-5]}-redyellow{name[-5:]}"
        for form in (
            name,
            f"b'{name}'",
            f"x/{name}.HDF5",
            f"{recoloured}_img.mp4",
            f"{name}_map.png",
        ):
            assert stimulus_id(form) == name


@pytest.mark.parametrize(
    ("folders", "split"),
    [
        (["hdf5s-redyellow", "Roll"], "test"),
        (["hdf5s", "Roll", "train.tar.gz"], "train"),
        (["hdf5s", "Roll_dynamics_training_HDF5s.tar.gz"], "train"),
        (["Drape", "Drape_dynamics_training_HDF5s.tar.gz", "test"], "train"),
        (["Drape", "Drape_readout_training_HDF5s.tar.gz"], "readout"),
    ],
)
def test_the_nearest_folder_that_says_gives_the_split(folders, split):
    assert choose_split(folders, None) == split


def test_scene_features_of_a_scene_worked_by_hand():
    # One object rests at the origin. The other is at (2 + t, 2, 0), and stops at t = 0.6 s.
    positions, velocities = np.zeros((2, 91, 2, 3))
    positions[:, 1, 0], positions[:, 1, 1] = 2 + np.minimum(np.arange(91) / 100, 0.6), 2
    velocities[:60, 1, 0] = 1
    enter, stay, leave = range(3)
    collisions = [(0, 0, 1, enter), (0, 0, 2, enter), (1, 1, 2, stay), (5, 0, 1, leave)]
    collisions += [(9, 1, 2, leave), (20, 0, 1, enter), (40, 2, 3, enter), (45, 2, 3, leave)]
    models = ["cube", "cube", "cone", "vase"]
    x = positions[:, 1, 0]
    assert scene_features(positions, velocities, np.array(collisions), models, 1) == pytest.approx(
        {
            "position_mean": (2 + (18.3 + 30 * 0.6) / 91 + 2) / 6,
            "position_min": 0,
            "position_max": 2.6,
            "position_variance_initial": 2,
            "position_variance_mean": np.mean(x**2 / 4 + 1),
            "position_variance_min": 2,
            "position_variance_max": 1.3**2 + 1,
            "velocity_mean": 60 / 91 / 6,
            "velocity_min": 0,
            "velocity_max": 1,
            "velocity_variance_initial": 0.25,
            "velocity_variance_mean": 0.25 * 60 / 91,
            "velocity_variance_min": 0,
            "velocity_variance_max": 0.25,
            "collisions_total": 4,
            "collisions_initial": 2,
            "collisions_mean": 4 / 3,
            "collisions_min": 0,
            "collisions_max": 3,
            "num_objects": 4,
            "num_categories": 3,
            "num_distractors": 1,
        }
    )
