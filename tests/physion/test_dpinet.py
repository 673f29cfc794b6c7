import csv

import numpy as np
import pytest
import torch
from support import plain_dpinet
from support.particle_scenes import box, drifting, untrained_judges

from flywill import FlywillError
from flywill.drives.physion import DPINet, rewards
from flywill.drives.physion.graph import build_graph, join
from flywill.drives.physion.rewards import Reward

STILL = 0, 0, 0


def passing_scene(steps=9):
    """A box leaves a plate, on which another rests. Cloth falls on a third; a fourth is alone."""
    return drifting(
        [
            (box((6, 1, 3), (0, 0.005, 0)), STILL, False),
            (box((2, 2, 2), (0, 0.06, 0.01)), STILL, False),
            (box((2, 2, 2), (0.26, 0.062, 0.02)), (1.1, 0, 0), False),
            (box((2, 3, 2), (2, 0.025, 0)), STILL, False),
            (box((4, 1, 4), (1.96, 0.4, 0.01)), (0, -1, 0), True),
            (box((3, 2, 2), (-2, 0.025, 0)), STILL, False),
        ],
        steps,
    )


def test_it_has_the_references_68_tensors():
    weights = DPINet().state_dict()
    assert (len(weights), sum(tensor.numel() for tensor in weights.values())) == (68, 1_978_810)
    assert weights["relation_encoder_list.3.model.4.weight"].shape == (300, 300)
    assert weights["relation_propagator_list.0.linear.weight"].shape == (200, 700)


@pytest.mark.parametrize(("name", "edges"), [("rigid", 912), ("cloth", 1301)])
def test_it_predicts_what_the_reference_does(real_data, name, edges):
    model, rng = DPINet(), np.random.default_rng(0)
    for _, tensor in sorted(model.state_dict().items()):
        gain = np.sqrt(3 / tensor.shape[1]) if tensor.ndim == 2 else 0.01
        tensor.copy_(torch.tensor(rng.uniform(-1, 1, tensor.shape) * gain))
    with (real_data / "dpinet" / f"{name}.csv").open() as file:
        rows = np.array(list(csv.reader(file))[1:])
    objects, is_cloth = rows[:, 0].astype(int), rows[:, 1] == "cloth"
    positions, velocities, expected = np.split(rows[:, 2:].astype("f4"), 3, axis=1)
    scene = positions, velocities, objects, is_cloth
    assert len(build_graph(scene).senders) == edges
    for predicted in model.predict(*scene), plain_dpinet.predict(model.state_dict(), *scene):
        for number in np.unique(objects):
            own = expected[objects == number]
            assert np.abs(predicted[objects == number] - own).max() < 1e-3 * np.abs(own).max()


def test_particles_may_come_in_any_order_under_any_labels():
    model, scene = DPINet(16), passing_scene().scene(1)
    order = np.random.default_rng(0).permutation(len(scene.is_cloth))
    positions, velocities, objects, is_cloth = (part[order] for part in scene)
    shuffled = model.predict(positions.tolist(), velocities, 70 - 7 * objects, is_cloth)
    assert shuffled == pytest.approx(model.predict(*scene)[order], abs=1e-4)


def test_a_large_scene_in_pieces_is_the_plain_one():
    model = DPINet()
    scene = drifting([(box((8, 8, 8), (0, 0.02, 0)), (1, 0, 0.5), False)], 1).scene(0)
    plain = plain_dpinet.predict(model.state_dict(), *scene)
    assert model.predict(*scene) == pytest.approx(plain, abs=1e-4)


def test_joined_scenes_neither_meet_nor_change_the_gradient():
    model, scenes = DPINet(16), [passing_scene().scene(step) for step in (0, 1)]
    together = model(build_graph(*join(scenes)))
    apart = torch.cat([model(build_graph(scene)) for scene in scenes])
    gradients = [
        torch.autograd.grad(x.square().mean(), model.parameters()) for x in (together, apart)
    ]
    torch.testing.assert_close(together, apart, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("particles_in_a_pass", [1, 250, 10_000])
def test_every_reward_is_the_plain_one(monkeypatch, particles_in_a_pass):
    monkeypatch.setattr(rewards, "_PARTICLES_IN_A_PASS", particles_in_a_pass)
    motion, judges = passing_scene(), untrained_judges(16, grid=[0, 10], delta=5)
    found = rewards.rewards(motion, judges)
    scored = {reward: values for reward, values in found.items() if reward.name != "moving_error"}
    assert len(scored) == 3 * 4 + 2 * 4 + 4 + 2
    for reward, values in scored.items():
        steps = range(9 - (reward.k or 1))
        plain = [plain_dpinet.reward(motion, judges, step, *reward) for step in steps]
        assert values == pytest.approx(plain, rel=1e-4, abs=1e-4 * (reward.name == "progress"))


def test_resting_objects_pass_through_the_network_once():
    motion = passing_scene()
    graph, rows = motion.graph()
    assert len(graph.object_index) < 0.6 * rows.numel()
    assert (rows[:, motion.object_index == 5] == rows[0, motion.object_index == 5]).all()
    model = DPINet(16)
    for step, predicted in enumerate(model(graph)[rows].detach().numpy()):
        assert predicted == pytest.approx(model.predict(*motion.scene(step)), abs=2e-5)


def test_constant_velocity_errs_only_where_an_object_speeds_up():
    motion = passing_scene(6)
    motion.velocities_m_s[3:, motion.object_index == 2, 0] += 0.3
    errors = rewards.rewards(motion, untrained_judges(4, [0], 5))[Reward("moving_error")]
    assert errors == pytest.approx([0, 0, 8 * 0.3**2 / 3, 0, 0], rel=1e-5)


def test_the_references_checkpoints_load(tmp_path):
    model, scene = DPINet(), passing_scene().scene(0)
    optimizer = torch.optim.Adam(model.parameters())
    scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer)
    parts = {"model": model, "optimizer": optimizer, "scheduler": scheduler}
    torch.save({f"{k}_state_dict": v.state_dict() for k, v in parts.items()}, tmp_path / "a.pth")
    torch.save(model.state_dict(), tmp_path / "b.pth")
    for name in "a.pth", "b.pth":
        assert (DPINet.load(tmp_path / name).predict(*scene) == model.predict(*scene)).all()


def test_a_checkpoint_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"model_state_dict": Trap()}, tmp_path / "trap.pth")
    torch.save(torch.nn.Linear(2, 2).state_dict(), tmp_path / "other.pth")
    (tmp_path / "text.pth").write_text("hello")
    for name in "trap.pth", "other.pth", "text.pth":
        with pytest.raises(FlywillError, match="68 tensors"):
            DPINet.load(tmp_path / name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"positions": np.zeros((2, 2))}, "shapes"),
        ({"velocities": [[0, 0, np.nan], [0, 0, 0]]}, "not finite"),
        ({"is_cloth": [True, False]}, "partly cloth"),
    ],
)
def test_wrong_arrays_are_explained(change, message):
    scene = {"positions": np.eye(2, 3), "velocities": np.eye(2, 3), "object_index": [4, 4]}
    with pytest.raises(FlywillError, match=message):
        DPINet(4).predict(**scene | {"is_cloth": [False, False]} | change)
