"""The bare physics that a decision is compared with."""

import copy
import ctypes
from pathlib import Path

import mujoco
import numba
import numpy as np

from flywill.worlds.arena import Arena
from flywill.worlds.fly import Fly
from flywill.worlds.interface import Primitive

_library = ctypes.CDLL(str(next(Path(mujoco.__file__).parent.glob("libmujoco*"))))
_mj_step = ctypes.CFUNCTYPE(None, ctypes.c_size_t, ctypes.c_size_t)(("mj_step", _library))


class Replay:
    """The floor: the decision that a fly is about to take, as a compiled loop over `mj_step`."""

    def __init__(self, fly: Fly, primitive: int) -> None:
        self._model, self.data = fly.model, copy.copy(fly.data)
        if isinstance(fly, Arena):
            fly._assign_slots()
            self.data.mocap_pos = fly.data.mocap_pos
        self._controls = copy.deepcopy(fly.controller).plan(Primitive(primitive))
        self._pin = np.empty(0)
        if primitive == Primitive.GROOM and isinstance(fly, Arena):
            self._pin = fly._pinned_root if fly.controller.bout_ticks else fly.data.qpos[:7].copy()

    def run(self) -> None:
        data = self.data
        addresses = self._model._address, data._address
        _replay(*addresses, self._controls, data.ctrl, self._pin, data.qpos, data.qvel)


@numba.njit("void(u8, u8, f8[:, ::1], f8[::1], f8[::1], f8[::1], f8[::1])")
def _replay(
    model: int,
    data: int,
    controls: np.ndarray,
    ctrl: np.ndarray,
    pin: np.ndarray,
    qpos: np.ndarray,
    qvel: np.ndarray,
) -> None:
    for row in controls:
        if len(pin):
            qpos[:7], qvel[:6] = pin, 0
        ctrl[:] = row
        _mj_step(model, data)
