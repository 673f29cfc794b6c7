"""Time one of RLeXplore's rewards. This runs in RLeXplore's own environment, without flywill.

Its networks are replaced by ones of flywill's sizes. Prints milliseconds to score and to train.
"""

import json
import sys
import time
from itertools import pairwise
from types import SimpleNamespace

import torch
from gymnasium.spaces import Box, Discrete
from rllte.xplore import reward
from torch import nn

name = sys.argv[1]
episodes, decisions, features, repeats = map(int, sys.argv[2:])
ACTIONS = 7


def mlp(*widths: int) -> nn.Sequential:
    layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def trained_by(*networks: nn.Module) -> torch.optim.Adam:
    return torch.optim.Adam(nn.ModuleList(networks).parameters(), 1e-4)


def resize_distillation(rnd: reward.RND, outputs: int) -> None:
    rnd.target.trunk, rnd.predictor.trunk = (mlp(features, 256, 256, outputs) for _ in range(2))
    rnd.opt = trained_by(rnd.predictor)


def build() -> tuple[object, list]:
    """The reward, and the calls that train all its networks once on every row."""
    envs = SimpleNamespace(
        observation_space=Box(-10, 10, (features,)),
        action_space=Discrete(ACTIONS),
        unwrapped=SimpleNamespace(num_envs=episodes),
    )
    if name == "icm":
        icm = reward.ICM(envs, obs_norm_type="none")
        icm.encoder.trunk, icm.im.trunk = mlp(features, 256, 256), mlp(512, 256, 256, ACTIONS)
        icm.fm.trunk = mlp(256 + ACTIONS, 256, 256, 256)
        icm.encoder_opt, icm.im_opt, icm.fm_opt = map(trained_by, (icm.encoder, icm.im, icm.fm))
        return icm, [icm]
    if name == "rnd":
        rnd = reward.RND(envs, obs_norm_type="none")
        resize_distillation(rnd, 512)
        return rnd, [rnd]
    if name == "disagreement":
        ensemble = reward.Disagreement(envs, obs_norm_type="none", ensemble_size=5)
        ensemble.random_encoder = nn.Identity()
        for member in ensemble.ensemble:
            member.trunk = mlp(features + ACTIONS, 256, 256, features)
        ensemble.opt = list(map(trained_by, ensemble.ensemble))
        return ensemble, [ensemble] * 5  # its update gives each batch to one member only
    if name == "ngu":
        ngu = reward.NGU(envs, obs_norm_type="none")
        ngu.mrs = 5  # version 1.0.1 reads this but never sets it
        rnd, counts = ngu.rewards
        resize_distillation(rnd, 256)
        counts.encoder.encoder.trunk = mlp(features, 256, 256, 32)
        counts.encoder.policy.trunk = mlp(64, 256, 256, ACTIONS)
        counts.opt = trained_by(counts.encoder)
        return ngu, ngu.rewards
    re3 = reward.RE3(envs, obs_norm_type="none", latent_dim=50, storage_size=2048, k=52)
    re3.random_encoder.trunk, re3.storage_full = mlp(features, 256, 256, 50), True
    re3.storage.normal_()
    return re3, []


torch.set_num_threads(1)
peer, learners = build()
states = torch.randn(decisions + 1, episodes, features)
last = (torch.arange(decisions) == decisions - 1)[:, None].expand(-1, episodes)
samples = {
    "observations": states[:-1],
    "actions": torch.randint(ACTIONS, (decisions, episodes)),
    "rewards": torch.zeros(decisions, episodes),
    "terminateds": torch.zeros_like(last),
    "truncateds": last,
    "next_observations": states[1:],
}
updates = [learner.update for learner in learners]
for learner in learners:
    learner.update = lambda samples: None  # `compute` would call it, and it is timed apart

times_ms = []
for _ in range(repeats):
    began_s = time.perf_counter()
    for step in range(decisions):
        peer.watch(*(column[step] for column in samples.values()))
    assert peer.compute(samples).isfinite().all()
    scored_s = time.perf_counter()
    for update in updates:
        update(samples)
    times_ms.append([1000 * (scored_s - began_s), 1000 * (time.perf_counter() - scored_s)])
print(json.dumps(times_ms))
