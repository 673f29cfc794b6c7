"""Many physics steps in one call, each with its own controls."""

import mujoco
import numpy as np
from mujoco import rollout

_STATE = mujoco.mjtState.mjSTATE_FULLPHYSICS
# A rollout resets every input that it is not given, and the obstacles' places are inputs.
_INPUTS = mujoco.mjtState.mjSTATE_CTRL.value | mujoco.mjtState.mjSTATE_MOCAP_POS.value


class Stepper:
    """Steps from where `data` stands now. Each `run` starts from there again."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._model, self._data = model, data
        self._start = np.empty((1, mujoco.mj_stateSize(model, _STATE)))
        mujoco.mj_getState(model, data, self._start[0], _STATE)
        self._warm_start = data.qacc_warmstart[None].copy()

    def run(self, controls: np.ndarray) -> np.ndarray:
        """Take one step per row, as `mj_step` would, and return `qpos` after each."""
        model, data, steps = self._model, self._data, len(controls)
        inputs = np.empty((1, steps, model.nu + data.mocap_pos.size))
        inputs[0, :, : model.nu], inputs[0, :, model.nu :] = controls, data.mocap_pos.ravel()
        states = np.empty((1, steps, self._start.size))
        rollout.rollout(
            [model],
            [data],
            self._start,
            inputs,
            control_spec=_INPUTS,
            skip_checks=True,
            nstep=steps,
            initial_warmstart=self._warm_start,
            state=states,
        )
        return states[0, :, 1 : 1 + model.nq]  # a state begins with the time
