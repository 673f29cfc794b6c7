"""Generated trials obey mechanics, and go through the reader like real ones."""

import csv

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from flywill.datasets.physion.generating import Recipe, to_hdf5
from flywill.datasets.physion.layouts import Item, Layout, Push, draw_layout
from flywill.datasets.physion.names import SCENARIOS
from flywill.datasets.physion.packing import pack
from flywill.datasets.physion.simulation import simulate
from flywill.datasets.physion.trial import read_trial


def test_a_ball_falls_freely_and_keeps_the_speed_that_it_was_pushed_to():
    ball = Item("sphere", (0.2, 0.2, 0.2), (0, 3, 0), mass_kg=7)
    frames = simulate(Layout([ball], 0, Push(0, 10, (2, 0, 0), 0)))
    assert frames[50].positions_m[0] == pytest.approx(
        [2 * 0.4, 3 - 9.81 * 0.5**2 / 2, 0], abs=0.006
    )
    assert frames[50].velocities_m_s[0] == pytest.approx([2, -9.81 * 0.5, 0], abs=1e-6)


def test_a_stack_that_falls_asleep_has_collided_once():
    items = [Item("cube", (0.3, 0.3, 0.3), (0, height, 0)) for height in (0, 0.35)]
    layout = Layout(items, 1)
    trial = read_trial(to_hdf5("stack", layout, simulate(layout)))
    assert (trial.positions_m[-1] == trial.positions_m[-20]).all()
    assert trial.positions_m[-1, :, 1] == pytest.approx([0, 0.3], abs=0.002)
    assert [kind for *_, kind in trial.collisions.tolist() if kind != 1] == [0]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_each_scenario_moves_and_varies_its_outcome(scenario):
    outcomes = set()
    for number in range(12):
        layout, frames = Recipe(scenario, "train", 0, number).play()
        outcomes.add(any((0, layout.target) in frame.touching for frame in frames))
        if len(outcomes) == 2:
            break
    assert outcomes == {False, True}
    stimulus = pack(read_trial(to_hdf5("trial", layout, frames)), "trial", scenario)
    assert stimulus.generated
    assert 151 <= stimulus.frames <= 302
    assert all(body.particles_m.size for body in stimulus.bodies)
    positions, velocities, *_ = stimulus.particles(
        stimulus.step_frames, 200, np.random.default_rng(0)
    )
    assert positions[..., 1].min() > -0.05
    assert 0.1 < np.abs(velocities).max() < 20


def test_cloth_folds_and_hardly_stretches():
    layout, frames = Recipe("drape", "test", 0, 0).play()
    first, last = (frame.cloth_m.reshape(13, 13, 3) for frame in (frames[0], frames[-1]))
    assert np.linalg.norm(np.diff(last, axis=0), axis=-1) == pytest.approx(0.105, rel=0.25)
    assert (pdist(last.reshape(-1, 3)) / pdist(first.reshape(-1, 3))).min() < 0.5
    cloth = read_trial(to_hdf5("trial", layout, frames)).particles_m[-1]
    assert pdist(cloth[0]).min() == pytest.approx(0.035, abs=2e-4)


@pytest.mark.parametrize("scenario", ["collide", "dominoes", "drape", "link", "roll", "support"])
def test_sizes_are_within_the_real_trials(real_data, scenario):
    with (real_data / "physion" / "objects.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["scenario"] == scenario and row["mass"]]
    real = np.array([[row[f"scale_{axis}"] for axis in "xyz"] for row in rows], float)
    rng = np.random.default_rng(0)
    layouts = [draw_layout(scenario, rng) for _ in range(50)]
    ours = np.array([item.scale for layout in layouts for item in layout.items if item.mass_kg])
    assert (ours >= real.min(0) - 0.02).all()
    assert (ours <= real.max(0) + 0.02).all()
