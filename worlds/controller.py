"""From a primitive to the actuator controls of every physics step in a decision."""

import numpy as np

from flywill.worlds.body import ACTUATED_DOFS
from flywill.worlds.gait import ADHESION_START, LEGS, step_shape, walk
from flywill.worlds.grooming import GROOMING_DOFS, Grooming
from flywill.worlds.interface import DECISION_S, Primitive

DESCENDING_SIGNALS = {
    Primitive.LEFT: (-1.0, 1.2),
    Primitive.FORWARD: (1.0, 1.0),
    Primitive.RIGHT: (1.2, -1.0),
    Primitive.STOP: (0.0, 0.0),
    Primitive.GROOM: (0.0, 0.0),
    Primitive.HARD_LEFT: (-1.2, 1.2),
    Primitive.HARD_RIGHT: (1.2, -1.2),
}
"""Left and right: the size sets the stride, the sign its direction."""

TICK_S = 1e-4
"""The controller's own step, whatever the physics. A coarser step gets its ticks' mean."""

_GROOMING_COLUMNS = [[dof.name for dof in ACTUATED_DOFS].index(name) for name in GROOMING_DOFS]
_GROOMING_ADHESION = (0, 1, 1, 0, 1, 1)
_GROOMING_BLEND_S = 0.05


class Controller:
    """The controls of one episode."""

    def __init__(
        self,
        neutral_controls: np.ndarray,
        phases: np.ndarray,
        timestep_s: float,
        grooming: Grooming,
    ) -> None:
        self._phases = phases.copy()
        self._amplitudes = np.zeros(LEGS)
        self._steps = round(DECISION_S / timestep_s)
        self._grooming = grooming
        self._support = neutral_controls.copy()
        self.bout_ticks = 0
        """Ticks of the present grooming bout, counted whole so that no clock drifts."""

    def plan(self, primitive: Primitive) -> np.ndarray:
        """The next decision's controls, as (step, 51)."""
        controls = np.zeros((round(DECISION_S / TICK_S), len(self._support)))
        # The oscillators keep running beneath grooming.
        descending = DESCENDING_SIGNALS[primitive]
        walk(step_shape(), self._phases, self._amplitudes, descending, TICK_S, controls)
        if primitive == Primitive.GROOM:
            self._groom(controls)
        else:
            self._support = controls[-1].copy()
            self.bout_ticks = 0
        if self._steps == len(controls):
            return controls
        edges = np.arange(self._steps + 1) * len(controls) // self._steps
        return np.add.reduceat(controls, edges[:-1]) / np.diff(edges)[:, None]

    def _groom(self, controls: np.ndarray) -> None:
        times_s = (self.bout_ticks + np.arange(len(controls))) * TICK_S
        self.bout_ticks += len(controls)
        blend = np.minimum(1, times_s / _GROOMING_BLEND_S)[:, None]
        support = self._support[_GROOMING_COLUMNS]
        controls[:] = self._support
        controls[:, _GROOMING_COLUMNS] = support + blend * (self._grooming.at(times_s) - support)
        controls[:, ADHESION_START:] = _GROOMING_ADHESION
