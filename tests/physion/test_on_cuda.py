import numpy as np
import pytest
import torch
from support.particle_scenes import box, drifting, untrained_judges

from flywill.drives.physion.graph import build_graph
from flywill.drives.physion.rewards import rewards
from flywill.learners.physion.batches import Batch
from flywill.learners.physion.settings import WorldModelSettings
from flywill.learners.physion.training import Trainee, initial_weights

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

MOTION = drifting(
    [(box((4, 4, 4), 0.03), (1, 0, 0), False), (box((5, 1, 5), 0.2), (0, -1, 0), True)], 7
)


def test_a_gpu_scores_as_the_cpu_does():
    judges = untrained_judges(32, [0, 10], 5)
    on_cpu = rewards(MOTION, judges)
    models = [model for members in judges.world_models.values() for model in members]
    for network in (*models, *judges.predictors.values(), judges.target):
        network.cuda()
    for reward, values in rewards(MOTION, judges).items():
        assert values == pytest.approx(on_cpu[reward], rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("network", ["model0", "predictor"])
def test_a_gpu_trains_as_the_cpu_does(network):
    settings, scene = WorldModelSettings.new({}), MOTION.scene(0)
    graph = [part.numpy() for part in build_graph(scene)]
    batches = [Batch(graph, scene.velocities_m_s, np.zeros(len(scene.is_cloth), int))] * 3
    target = initial_weights(settings, "target") if network == "predictor" else None
    losses = []
    for device in "cpu", "cuda":
        trainee = Trainee(settings, network, target, device, initial_weights(settings, network))
        state, _ = trainee.train({}, 1e-4, batches)
        losses.append(trainee.train(state.moments, 1e-4, batches)[1])
    assert losses[1] == pytest.approx(losses[0], rel=1e-2)
