"""The peer: stock FlyGym under sb3-contrib's RecurrentPPO, with our network and odour task."""

import gymnasium
import mujoco
import numpy as np
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv

from flywill.agent.encoder import FEATURE_DIM, Encoder
from flywill.learners.settings import PPOSettings
from flywill.worlds.interface import ODOR_DIM, PROPRIOCEPTION_DIM, Primitive
from flywill.worlds.layout import LAYOUT_RULES, draw_layout
from flywill.worlds.retina import VISION_SHAPE
from flywill.worlds.smell import smell
from tests.support.stock_flygym import stock_controller, stock_simulation, stock_step

EPISODE_DECISIONS = 50
_POLICY_PARAMETERS = 1_407_576


class SyntheticEnv(gymnasium.Env):
    """Our spaces and episode length, with random senses and no physics."""

    action_space = gymnasium.spaces.Discrete(len(Primitive))
    observation_space = gymnasium.spaces.Dict(
        vision=gymnasium.spaces.Box(0, 1, VISION_SHAPE),
        odor=gymnasium.spaces.Box(-np.inf, np.inf, (ODOR_DIM,)),
        proprioception=gymnasium.spaces.Box(-np.inf, np.inf, (PROPRIOCEPTION_DIM,)),
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._decisions = 0
        self._begin()
        return self._observe(), {}

    def step(self, action):
        self._decisions += 1
        reward, arrived = self._act(action)
        return self._observe(), reward, arrived, self._decisions >= EPISODE_DECISIONS, {}

    def _begin(self):
        pass

    def _act(self, action):
        return self.np_random.normal(), False

    def _observe(self):
        return self.observation_space.sample()


class StockOdorSeeking(SyntheticEnv):
    """FlyGym stepped as its tutorials do. It has no grooming, so that action stands still."""

    def __init__(self):
        self._simulation = stock_simulation(np.zeros((5, 2)))
        self._model, self._data = self._simulation.mj_model, self._simulation.mj_data

    def _begin(self):
        self._layout = draw_layout(LAYOUT_RULES["odor"], (3, 5), self.np_random)
        mujoco.mj_resetDataKeyframe(self._model, self._data, self._model.key("neutral").id)
        self._data.mocap_pos[:, :2] = 1000
        self._data.mocap_pos[: len(self._layout.obstacles_mm), :2] = self._layout.obstacles_mm
        mujoco.mj_forward(self._model, self._data)
        self._controller = stock_controller(self.np_random.uniform(0, 2 * np.pi, 6))

    def _act(self, action):
        before_mm = self._distance_mm()
        for _ in range(1000):
            stock_step(self._simulation, self._controller, action)
        arrived = bool(self._distance_mm() <= 2)
        return before_mm - self._distance_mm() - 0.01 + 10 * arrived, arrived

    def _distance_mm(self):
        return np.hypot(*(self._layout.sources_mm[0] - self._data.qpos[:2]))

    def _observe(self):
        readouts = self._simulation.get_ommatidia_readouts("fly")
        ids = self._simulation.retina.ommatidia_id_map
        centres = 2 * np.arange(32) + 1
        cells = ids[np.ix_(centres * ids.shape[0] // 64, centres * ids.shape[1] // 64)]
        vision = np.pad(readouts, ((0, 0), (1, 0), (0, 0)))[:, cells].transpose(0, 3, 1, 2)
        joints = self._model.actuator_trnid[:45, 0]
        angles = self._data.qpos[self._model.jnt_qposadr[joints]]
        velocities = self._data.qvel[self._model.jnt_dofadr[joints]]
        root = [*self._data.qpos[2:6], *self._data.qvel[:6]]
        return {
            "vision": vision.astype(np.float32),
            "odor": smell(self._data.cam_xpos[[0, 1, 0, 1]], self._layout.sources_mm),
            "proprioception": np.concatenate([angles, velocities, root], dtype=np.float32),
        }


class _Features(BaseFeaturesExtractor):
    def __init__(self, observation_space):
        super().__init__(observation_space, FEATURE_DIM)
        self.encoder = Encoder()

    def forward(self, senses):
        eye_codes = self.encoder.eye(senses["vision"].flatten(0, 1)).reshape(-1, 128)
        return self.encoder.join(eye_codes, senses["odor"], senses["proprioception"])


def recurrent_ppo(worlds: VecEnv, rollout_episodes: int, ppo: PPOSettings) -> RecurrentPPO:
    """With no early stop, so that every epoch counts."""
    torch.set_num_threads(2)
    model = RecurrentPPO(
        "MultiInputLstmPolicy",
        worlds,
        n_steps=rollout_episodes * EPISODE_DECISIONS // worlds.num_envs,
        batch_size=ppo.minibatch_episodes * EPISODE_DECISIONS,
        n_epochs=ppo.epochs,
        learning_rate=ppo.learning_rate,
        gamma=ppo.gamma,
        gae_lambda=ppo.gae_lambda,
        clip_range=ppo.clip,
        ent_coef=ppo.entropy_weight,
        vf_coef=ppo.value_weight,
        max_grad_norm=ppo.max_gradient_norm,
        policy_kwargs={"features_extractor_class": _Features, "net_arch": [128, 128]},
        device="cpu",
        seed=0,
    )
    model.set_logger(Logger(None, []))
    assert sum(weights.numel() for weights in model.policy.parameters()) == _POLICY_PARAMETERS
    return model
