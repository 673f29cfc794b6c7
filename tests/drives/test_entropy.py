"""Synthetic problems whose answers follow from each drive's formula."""

import math

import pytest
import torch
from support.toy_steps import built, moves, one_hot, reaching, remember, train
from support.toy_worlds import Trainer
from torch.nn import Identity

from flywill.drives.proto_rl import sinkhorn

LATTICE = torch.arange(-1024.0, 1024)[:, None]
BETWEEN_TWO_POINTS = reaching(torch.tensor([[0.5]]))


@pytest.mark.parametrize("name", ["apt", "cic"])
def test_particle_entropy_on_a_lattice(name):
    drive = built(name, 1, width=8)
    remember(drive.memory, LATTICE)
    assert drive.reward(BETWEEN_TWO_POINTS).item() == 4
    drive.calibrate(BETWEEN_TWO_POINTS)
    assert drive.score(BETWEEN_TWO_POINTS).item() == pytest.approx(math.log(1.9995))


@pytest.mark.parametrize(("stored", "distance"), [(LATTICE, 26.5), (LATTICE[1024:1028], 2.5)])
def test_re3_pays_the_distance_to_the_53rd_neighbour_or_the_last(stored, distance):
    drive = built("re3", 1)
    remember(drive.memory, stored)
    assert drive.score(BETWEEN_TWO_POINTS).item() == distance


def test_the_space_of_re3_stays_fixed_while_the_policy_learns():
    trainer = Trainer("re3", ppo={"epochs": 1, "learning_rate": 1e-2})
    memory = trainer.learner.agent.drive.memory
    filled, keys = memory.arrival > 0, memory.keys.clone()
    trainer.train(1)
    assert torch.equal(memory.keys[filled], keys[filled])


def test_proto_rl_pays_the_distance_from_its_queue():
    drive, axes = built("proto_rl", 2), torch.eye(2)
    remember(drive.memory, axes[[0] * 2048])
    rewards = drive.score(reaching(torch.stack([axes[0], axes[1], -axes[0]])))
    assert rewards.tolist() == pytest.approx([0, math.sqrt(2), 2])


def test_proto_rl_learns_to_predict_the_next_states_balanced_assignment():
    def draw():
        state = torch.eye(4).repeat(16, 1)
        return moves(state, state.roll(1, 1))

    drive, steps = train(built("proto_rl", 4, prototypes=4, width=32), draw, 300), draw()
    assigned = sinkhorn(drive.logits(drive.embedding(steps.next_features)))
    predicted = drive.logits(drive.predictor(drive.embedding(steps.features))).softmax(1)
    assert assigned.std(0).min() > 0.05
    torch.testing.assert_close(predicted, assigned, atol=0.02, rtol=0)
    torch.testing.assert_close(predicted.mean(0), torch.full((4,), 0.25), atol=0.01, rtol=0)


def test_sinkhorn_removes_a_preference_that_all_rows_share():
    torch.testing.assert_close(sinkhorn(torch.tensor([[5.0, 0.0]] * 6)), torch.full((6, 2), 0.5))


def test_each_prototype_queues_a_state_of_its_own_kind_and_none_twice():
    drive = built("proto_rl", 128, prototypes=16)
    drive.embedding, drive.prototypes.data = Identity(), torch.eye(128)[:16]
    steps = reaching(one_hot(200, 128, among=16))
    rows, slots = drive.admit(steps)
    assert torch.equal(steps.next_features[rows].argmax(1), slots // 4)
    rows, slots = drive.admit(steps.take(slice(10)))
    assert len(rows.unique()) == len(slots.unique()) == len(rows) == 10


def test_a_ring_keeps_the_last_eight_updates():
    memory = built("apt", 1, width=4).memory
    for update in range(11):
        rows, slots = memory.choose_at_random(300)
        memory.store(slots, torch.full((len(rows), 1), float(update)), lambda states: states)
    assert memory.observations[:, 0].long().bincount().tolist() == [0] * 3 + [256] * 8


@pytest.mark.parametrize("name", ["apt", "cic", "proto_rl"])
def test_a_memory_is_embedded_afresh_by_each_new_encoder(name):
    trainer = Trainer(name, episodes=1, options={"width": 32}, ppo={"learning_rate": 1e-2})
    warm_up = trainer.play(0)
    trainer.train(1)
    agent = trainer.learner.agent
    with torch.no_grad():
        distances = agent.drive.memory.nearest(agent.transitions(warm_up).next_features, 1)
        strangers = agent.drive.memory.nearest(agent.transitions(trainer.play(2)).next_features, 1)
    assert 1000 * distances.max() < strangers.min()
