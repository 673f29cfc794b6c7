import numpy as np
import pytest
import torch
from support.toy_worlds import NoiseWorld

from flywill.agent.encoder import Encoder
from flywill.agent.policy import Policy, sample_primitive
from flywill.worlds.retina import to_images


@pytest.mark.parametrize(("skill_dim", "parameters"), [(0, 1_407_576), (50, 1_509_976)])
def test_the_policy_has_the_published_size(skill_dim, parameters):
    assert sum(p.numel() for p in Policy(skill_dim).parameters()) == parameters


@torch.no_grad()
def test_features_are_the_published_pieces_in_order():
    encoder, rng = Encoder(), np.random.default_rng(0)
    history = rng.normal(2, 3, (40, 102)).astype(np.float32)
    for part in torch.tensor(history).split([7, 33]):
        encoder.absorb(part[:, :2], part[:, 2:])
    observation = NoiseWorld().reset(rng)
    observation.proprioception[0] = 1e6
    raw = np.concatenate([observation.odor, observation.proprioception])
    standard = torch.tensor(np.clip((raw - history.mean(0)) / history.std(0), -10, 10))
    odor, joints = standard[:2], standard[2:]
    eyes = encoder.eye(torch.tensor(to_images(observation.ommatidia)))

    expected = torch.cat([*eyes, encoder.odor(odor), odor, encoder.proprioception(joints), joints])
    features = encoder(*(torch.tensor(sense[None]) for sense in observation))
    torch.testing.assert_close(features[0], expected, atol=1e-5, rtol=1e-5)


@torch.no_grad()
def test_stepping_equals_whole_episodes_and_memory_starts_blank_in_each():
    torch.manual_seed(0)
    policy, step = Policy(3), torch.tensor([0, 1, 2, 3, 0, 0, 1])
    features, skill = torch.randn(7, 310), torch.randn(7, 3)
    logits, values = policy(features, skill, step)
    for row, place in enumerate(step):
        if place == 0:
            memory = policy.blank_memory(1)
        activity, memory = policy.step(features[[row]], skill[[row]], memory)
        torch.testing.assert_close(activity.logits[0], logits[row], atol=1e-7, rtol=1e-4)
        torch.testing.assert_close(activity.value[0], values[row])


def test_primitives_are_drawn_with_their_softmax_probabilities():
    probabilities, rng = (
        np.array([0.4, 0.25, 0.15, 0.1, 0.05, 0.04, 0.01]),
        np.random.default_rng(0),
    )
    draws = [sample_primitive(np.log(probabilities) + 5, rng) for _ in range(20_000)]
    np.testing.assert_allclose(np.bincount(draws) / len(draws), probabilities, atol=0.01)


def test_seeing_in_pieces_gives_the_codes_and_gradients_of_one_plain_pass():
    torch.manual_seed(0)
    encoder = Policy(0).encoder
    ommatidia = torch.randint(256, (450, 2, 623), dtype=torch.uint8)
    images = torch.tensor(np.array([to_images(row.numpy()) for row in ommatidia]))
    ours, plain = encoder.see(ommatidia), encoder.eye(images.flatten(0, 1)).reshape(450, 128)
    torch.testing.assert_close(ours, plain)
    gradients = [
        torch.autograd.grad(codes.square().mean(), list(encoder.eye.parameters()))
        for codes in (ours, plain)
    ]
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-5)
